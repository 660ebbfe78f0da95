// Command retriever shows the training utterances that an MPLP model recalls with a
// retriever of one's own.
//
//	go run ./examples/retriever MODEL_FOLDER TEXT
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/erc/erc"
	"github.com/erc/erc/mplp"
)

func run(ctx context.Context, dir, text string) error {
	m, err := mplp.Open(ctx, dir, erc.WithRetriever(Trigrams{}), erc.WithEvidence())
	if err != nil {
		return err
	}
	defer m.Close()
	p, err := erc.NewSession(m).Add(ctx, erc.Utterance{Text: text})
	if err != nil {
		return err
	}
	for _, e := range p.Evidence {
		fmt.Printf("%q\n", e.Text)
	}
	return nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: retriever MODEL_FOLDER TEXT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
