// Command alert follows a live chat on standard input, and says when one speaker's
// frustration builds. One sharp remark is not enough.
//
//	go run ./examples/alert < examples/alert/chat.txt
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/pretrained"
)

const (
	carried   = 0.6 // of a speaker's frustration, from one of their turns to the next
	threshold = 1.2 // more than one turn can give
)

func watch(ctx context.Context, chat io.Reader) error {
	m, err := pretrained.Open(ctx)
	if err != nil {
		return err
	}
	defer m.Close()
	session, frustration := erc.NewSession(m), map[string]float64{}
	_, err = dataset.Follow(chat, "the chat", dataset.Options{Format: dataset.Transcript}, func(u erc.Utterance) error {
		p, err := session.Add(ctx, u)
		before := frustration[u.Speaker]
		now := carried * before
		for _, s := range p.Scores {
			if s.Label == "anger" || s.Label == "disgust" {
				now += s.Probability
			}
		}
		if frustration[u.Speaker] = now; before < threshold && now >= threshold {
			fmt.Printf("%q is getting frustrated: %q\n", u.Speaker, u.Text)
		}
		return err
	})
	return err
}

func main() {
	if err := watch(context.Background(), os.Stdin); err != nil {
		log.Fatal(err)
	}
}
