//go:build libtorch

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/retriever"
)

// compareCorpus searches 100,000 utterances. BERTScore's limit is its matrix product alone.
func compareCorpus(ctx context.Context, _ string) error {
	all, err1 := dataset.Read(filepath.Join(*data, "dailydialog"), dataset.Options{Split: dataset.All})
	dev, err2 := meld("dev")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	corpus, queries := flat(all)[:100_000], flat(dev)[:16]
	for _, run := range []struct {
		retriever, backend string
		narrow             bool
	}{
		{"bm25", "cpu", false},
		{retriever.DefaultEncoder, "cpu", true}, {retriever.DefaultEncoder, "cpu", false},
		{retriever.DefaultEncoder, "onnx", true}, {retriever.DefaultEncoder, "torch", false},
	} {
		b := &randomFeatures{stopwatch: stopwatch{Backend: backends[run.backend]}, narrow: run.narrow}
		r, searcher, err := index(ctx, run.retriever, erc.Corpus{Utterances: corpus, Backend: b})
		if err != nil {
			return err
		}
		fmt.Printf("%.9s on %s, int8 %v:", r.Name(), run.backend, run.narrow)
		runtime.GC()
		if _, err := searcher.Search(ctx, queries[0], 3); err != nil { // warms up
			return err
		}
		for _, size := range []int{1, 16} {
			start, n := time.Now(), time.Duration(len(queries))
			b.passes = 0
			for batch := range slices.Chunk(queries, size) {
				if _, err := searcher.(erc.BatchSearcher).SearchAll(ctx, batch, 3); err != nil {
					return err
				}
			}
			fmt.Printf("  a query among %d takes %v, and its product %v", size, time.Since(start)/n, b.passes/n)
		}
		fmt.Println()
		if closer, ok := searcher.(io.Closer); ok {
			if err := closer.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}

// randomFeatures is a backend for BERTScore that does not encode the corpus, and times the
// products with its vectors.
type randomFeatures struct {
	stopwatch
	narrow, indexed bool
}

func (b *randomFeatures) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	if b.indexed = len(p.Params) == 1; !b.indexed {
		r, err := b.Backend.Load(ctx, p, w)
		return randomEncoder{r, &b.indexed}, err
	}
	vectors, err := p.Params[0].Read(w)
	if err != nil {
		return nil, err
	}
	if b.narrow {
		vectors = graph.Quantise(vectors)
	}
	r, err := b.Backend.Load(ctx, p, graph.WeightMap{p.Params[0].Name: vectors})
	return timedRunner{r, &b.stopwatch}, err
}

// A randomEncoder makes up the corpus's vectors, and encodes the queries.
type randomEncoder struct {
	graph.Runner
	indexed *bool
}

const encoderWidth = 384

var randomVectors = sync.OnceValue(func() []float32 {
	values := make([]float32, 4096*encoderWidth)
	for i := range values {
		values[i] = (rand.Float32() - 0.5) / 8
	}
	return values
})

func (e randomEncoder) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	if *e.indexed {
		return e.Runner.Run(ctx, entry, in)
	}
	tokens, from := len(in["encoder.types"].(graph.Indices)), rand.IntN(2048)
	return map[string]graph.Tensor{"vectors": graph.Matrix(randomVectors()[from*encoderWidth:][:tokens*encoderWidth], encoderWidth)}, nil
}
