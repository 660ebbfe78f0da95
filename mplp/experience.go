package mplp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/train"
)

// A hit is a retrieved training utterance.
type hit struct {
	*erc.Utterance
	feature []float32
}

// A span is the rows of one training conversation.
type span struct{ start, end int }

// An experience is the training utterances, their features, and a way to search them.
// It trusts nothing that a retriever returns.
type experience struct {
	utterances []erc.Utterance
	features   graph.Tensor // a row for each utterance
	retriever  string
	searcher   erc.Searcher
}

func newExperience(ctx context.Context, r erc.Retriever, utterances []erc.Utterance) (*experience, error) {
	x := &experience{utterances: utterances, retriever: r.Name()}
	corpus := erc.Corpus{Digest: train.Digest([]erc.Conversation{{Utterances: utterances}}), Utterances: slices.Clone(utterances)}
	var err error
	if x.searcher, err = r.Index(ctx, corpus); err == nil && x.searcher == nil {
		err = errors.New("its Index returned no searcher")
	}
	if err != nil {
		return nil, x.blame(err)
	}
	return x, nil
}

func (x *experience) blame(err error) error { return fmt.Errorf("retriever %s: %w", x.retriever, err) }

// recall gives each example its k best hits outside own, the rows of the conversation
// that the examples are from; that is empty unless they are training data.
func (x *experience) recall(ctx context.Context, examples []*example, k int, own span) error {
	if own.end-own.start == len(x.utterances) {
		return nil
	}
	// Asking at once for k more than the conversation has would be quadratic in its length.
	for ask := k + min(own.end-own.start, 2*k); len(examples) > 0; ask *= 4 {
		results, err := x.search(ctx, examples, ask)
		if err != nil {
			return x.blame(err)
		}
		var short []*example
		for i, e := range examples {
			e.hits = nil
			for _, h := range results[i] {
				if len(e.hits) < k && (h.Index < own.start || h.Index >= own.end) {
					e.hits = append(e.hits, hit{&x.utterances[h.Index], x.features.Row(h.Index)})
				}
			}
			if len(e.hits) < k && len(results[i]) >= ask {
				short = append(short, e)
			}
		}
		examples = short
	}
	return nil
}

func (x *experience) search(ctx context.Context, examples []*example, k int) (results [][]erc.Hit, err error) {
	queries := make([]erc.Utterance, len(examples))
	for i, e := range examples {
		queries[i] = e.Utterance
	}
	if batch, ok := x.searcher.(erc.BatchSearcher); ok {
		results, err = batch.SearchAll(ctx, queries, k)
	} else {
		results = make([][]erc.Hit, len(queries))
		for i := 0; i < len(queries) && err == nil; i++ {
			results[i], err = x.searcher.Search(ctx, queries[i], k)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(results) != len(queries) {
		return nil, fmt.Errorf("it answered %d of %d queries", len(results), len(queries))
	}
	for _, hits := range results {
		if err := x.check(hits); err != nil {
			return nil, err
		}
	}
	return results, ctx.Err()
}

func (x *experience) check(hits []erc.Hit) error {
	seen := map[int]bool{}
	for _, h := range hits {
		switch {
		case h.Index < 0 || h.Index >= len(x.utterances):
			return fmt.Errorf("it gave index %d for a corpus of %d utterances", h.Index, len(x.utterances))
		case seen[h.Index]:
			return fmt.Errorf("it gave index %d twice", h.Index)
		case math.IsNaN(h.Score):
			return errors.New("it gave a score of NaN")
		}
		seen[h.Index] = true
	}
	return nil
}

// Close also works on nil.
func (x *experience) Close() error {
	if x != nil {
		if c, ok := x.searcher.(io.Closer); ok {
			return c.Close()
		}
	}
	return nil
}
