// Command backend wraps a backend in one that reports every run, as for metrics or tracing.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/pretrained"
)

// Observed calls Report after each run of another backend.
type Observed struct {
	erc.Backend
	Report func(entry string, took time.Duration)
}

// Load implements erc.Backend.
func (b Observed) Load(ctx context.Context, p *graph.Program, w graph.Weights) (erc.Runner, error) {
	r, err := b.Backend.Load(ctx, p, w)
	if err != nil {
		return nil, err
	}
	return runner{Runner: r, report: b.Report}, nil
}

type runner struct {
	erc.Runner
	report func(string, time.Duration)
}

func (r runner) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	start := time.Now()
	out, err := r.Runner.Run(ctx, entry, in)
	r.report(entry, time.Since(start))
	return out, err
}

func main() {
	ctx := context.Background()
	backend := Observed{
		Backend: cpu.Backend{},
		Report: func(entry string, took time.Duration) {
			fmt.Println("ran", entry)
			log.Println("it took", took)
		},
	}
	m, err := pretrained.Open(ctx, erc.WithBackend(backend))
	if err != nil {
		log.Fatal(err)
	}
	p, err := erc.NewSession(m).Add(ctx, erc.Utterance{Text: "Yuck, that is disgusting."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Label)
}
