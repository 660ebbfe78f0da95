//go:build libtorch

// Command train teaches the embedded model a corpus's own labels, and exports it in int8.
//
//	sh scripts/libtorch.sh go run -tags libtorch ./examples/train examples/labelled-chats.jsonl OUT
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/export"
	"github.com/erc/erc/pretrained"
)

func train(ctx context.Context, path, out string) (devScore float64, _ error) {
	corpus, err := dataset.Read(path, dataset.Options{})
	if err != nil {
		return 0, err
	}
	summary, err := compact.Train(ctx, compact.Job{
		Settings: compact.Defaults(),
		Train:    corpus,
		Base:     pretrained.Files(),
		Backend:  torch.Backend{},
		Out:      out,
	})
	if err != nil {
		return 0, err
	}
	if err := export.Folder(ctx, out, out+"-int8", export.Options{Int8: true}); err != nil {
		return 0, err
	}
	return summary.DevScore, nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: train CORPUS OUT")
	}
	score, err := train(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("weighted F1 %.2f on the held-out conversations\n", score)
}
