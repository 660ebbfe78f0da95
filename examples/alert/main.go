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

	"github.com/erc/erc/dataset"
	"github.com/erc/erc/pretrained"
)

const (
	carried   = 0.6 // the fraction of a speaker's frustration that lasts until their next turn
	threshold = 1.2 // above 1, so that a single turn cannot reach it
)

func watch(ctx context.Context, chat io.Reader) error {
	m, err := pretrained.Open(ctx)
	if err != nil {
		return err
	}
	defer m.Close()
	frustration := map[string]float64{}
	stream := dataset.StreamReader(chat, "the chat", dataset.StreamOptions{Window: m.Window()})
	for r, err := range dataset.Classify(ctx, m, stream) {
		if err != nil {
			return err
		}
		for i, u := range r.Utterances {
			p := r.Predictions[i].Probabilities()
			before := frustration[u.Speaker]
			frustration[u.Speaker] = carried*before + p["anger"] + p["disgust"]
			if before < threshold && frustration[u.Speaker] >= threshold {
				fmt.Printf("%q is getting frustrated: %q\n", u.Speaker, u.Text)
			}
		}
	}
	return nil
}

func main() {
	if err := watch(context.Background(), os.Stdin); err != nil {
		log.Fatal(err)
	}
}
