//go:build libtorch

// Command swapbackend runs one model on each backend. Only one line differs.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/onnx"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/pretrained"
)

func label(ctx context.Context, backend erc.Backend, text string) (string, error) {
	m, err := pretrained.Open(ctx, erc.WithBackend(backend)) // this line
	if err != nil {
		return "", err
	}
	defer m.Close()
	p, err := erc.NewSession(m).Add(ctx, erc.Utterance{Text: text})
	return p.Label, err
}

func main() {
	for _, backend := range []erc.Backend{cpu.Backend{}, onnx.Backend{}, torch.Backend{}} {
		answer, err := label(context.Background(), backend, "I miss her so much.")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(backend.Name(), answer)
	}
}
