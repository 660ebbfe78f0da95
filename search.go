package erc

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// Search runs the queries on a searcher whose corpus has size utterances, in one batch if
// the searcher can take that. It returns an error for any hit that a model could not use.
func Search(ctx context.Context, s Searcher, size int, queries []Utterance, k int) ([][]Hit, error) {
	results, err := searchAll(ctx, s, queries, k)
	if err != nil {
		return nil, err
	}
	if len(results) != len(queries) {
		return nil, fmt.Errorf("it answered %d of %d queries", len(results), len(queries))
	}
	for _, hits := range results {
		if err := checkHits(hits, size); err != nil {
			return nil, err
		}
	}
	return results, ctx.Err()
}

func searchAll(ctx context.Context, s Searcher, queries []Utterance, k int) ([][]Hit, error) {
	if batch, ok := s.(BatchSearcher); ok {
		return batch.SearchAll(ctx, queries, k)
	}
	results := make([][]Hit, len(queries))
	for i, query := range queries {
		hits, err := s.Search(ctx, query, k)
		if err != nil {
			return nil, err
		}
		results[i] = hits
	}
	return results, nil
}

func checkHits(hits []Hit, size int) error {
	seen := map[int]bool{}
	for _, h := range hits {
		switch {
		case h.Index < 0 || h.Index >= size:
			return fmt.Errorf("it gave index %d for a corpus of %d utterances", h.Index, size)
		case seen[h.Index]:
			return fmt.Errorf("it gave index %d twice", h.Index)
		case math.IsNaN(h.Score):
			return errors.New("it gave a score of NaN")
		}
		seen[h.Index] = true
	}
	return nil
}
