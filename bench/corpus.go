//go:build libtorch

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/retriever"
)

// compareCorpus searches 100,000 utterances. BERTScore's matrix product is also timed alone,
// because no search can be faster than that.
func compareCorpus(ctx context.Context, dir string) error {
	all, err := dataset.Read(filepath.Join(*dataFlag, "dailydialog"), dataset.Options{Split: dataset.All})
	if err != nil {
		return err
	}
	dev, err := readMELD("dev")
	if err != nil {
		return err
	}
	corpus := utterancesOf(all)
	corpus = corpus[:min(len(corpus), 100_000)]
	queries := utterancesOf(dev)[:16]

	_, bm25, err := newIndex(ctx, "bm25", corpus)
	if err != nil {
		return err
	}
	fmt.Printf("BM25, %d utterances:", len(corpus))
	if err := timeSearches(ctx, bm25, queries, new(time.Duration)); err != nil {
		return err
	}

	// Encoding takes minutes, so every backend loads the same saved index.
	indexDir := filepath.Join(dir, "index")
	loader, err := saveBERTScoreIndex(ctx, indexDir, corpus)
	if err != nil {
		return err
	}
	for _, b := range []*productTimer{
		{Backend: backends["cpu"], int8: true},
		{Backend: backends["cpu"]},
		{Backend: backends["onnx"], int8: true},
		{Backend: backends["torch"]},
	} {
		searcher, err := loader.LoadIndex(ctx, erc.Corpus{Utterances: corpus, Backend: b}, os.DirFS(indexDir))
		if err != nil {
			return err
		}
		fmt.Printf("BERTScore on %s, int8 %v:", b.Name(), b.int8)
		err = timeSearches(ctx, searcher, queries, &b.products)
		release(searcher)
		if err != nil {
			return err
		}
	}
	return nil
}

func saveBERTScoreIndex(ctx context.Context, dir string, corpus []erc.Utterance) (erc.IndexLoader, error) {
	r, searcher, err := newIndex(ctx, retriever.DefaultEncoder, corpus)
	if err != nil {
		return nil, err
	}
	defer release(searcher)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for name, write := range searcher.(erc.IndexSaver).IndexFiles() {
		if err := writeFile(filepath.Join(dir, name), write); err != nil {
			return nil, err
		}
	}
	return r.(erc.IndexLoader), nil
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		return errors.Join(err, file.Close())
	}
	return file.Close()
}

// timeSearches prints the time for each query, alone and in batches. The searcher's backend
// adds the time of its matrix products to products.
func timeSearches(ctx context.Context, searcher erc.Searcher, queries []erc.Utterance, products *time.Duration) error {
	runtime.GC()
	if _, err := searcher.Search(ctx, queries[0], 3); err != nil { // warms up
		return err
	}
	count := time.Duration(len(queries))
	for _, size := range []int{1, 16} {
		*products = 0
		start := time.Now()
		for batch := range slices.Chunk(queries, size) {
			if _, err := searcher.(erc.BatchSearcher).SearchAll(ctx, batch, 3); err != nil {
				return err
			}
		}
		fmt.Printf("  a query among %d takes %v, and its product %v", size, time.Since(start)/count, *products/count)
	}
	fmt.Println()
	return nil
}

// A productTimer is a backend for BERTScore that times the products with the corpus's vectors.
type productTimer struct {
	graph.Backend
	int8     bool // whether to quantise the vectors
	products time.Duration
}

func (b *productTimer) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	isEncoder := len(p.Params) > 1 // the corpus's program has only its vectors
	if isEncoder {
		return b.Backend.Load(ctx, p, w)
	}
	vectors, err := p.Params[0].Read(w)
	if err != nil {
		return nil, err
	}
	if b.int8 {
		vectors = graph.Quantise(vectors)
	}
	runner, err := b.Backend.Load(ctx, p, graph.WeightMap{p.Params[0].Name: vectors})
	if err != nil {
		return nil, err
	}
	return timedRunner{Runner: runner, total: &b.products}, nil
}
