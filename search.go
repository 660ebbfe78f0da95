package erc

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// Search asks a searcher over size utterances, in one batch if it can take that, and
// returns an error for any hit that a model could not use.
func Search(ctx context.Context, s Searcher, size int, queries []Utterance, k int) (results [][]Hit, err error) {
	if batch, ok := s.(BatchSearcher); ok {
		results, err = batch.SearchAll(ctx, queries, k)
	} else {
		results = make([][]Hit, len(queries))
		for i := 0; i < len(queries) && err == nil; i++ {
			results[i], err = s.Search(ctx, queries[i], k)
		}
	}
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
