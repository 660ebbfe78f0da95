package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// Trigrams ranks utterances by the runs of three bytes that they share with the query, and
// so forgives typing mistakes.
type Trigrams struct{}

// Name is saved with a model that is trained with this retriever.
func (Trigrams) Name() string { return "trigrams" }

// Index is called once. The model batches the searches and checks their hits.
func (Trigrams) Index(_ context.Context, c erc.Corpus) (erc.Searcher, error) {
	postings := map[string][]int{} // the utterances that have each trigram
	for i, u := range c.Utterances {
		for gram := range trigrams(u.Text) {
			postings[gram] = append(postings[gram], i)
		}
	}
	return erc.SearchFunc(func(_ context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
		hits := make([]erc.Hit, len(c.Utterances))
		for gram := range trigrams(query.Text) {
			for _, i := range postings[gram] {
				hits[i].Index = i
				hits[i].Score++
			}
		}
		hits = slices.DeleteFunc(hits, func(h erc.Hit) bool { return h.Score == 0 })
		slices.SortStableFunc(hits, func(a, b erc.Hit) int { return cmp.Compare(b.Score, a.Score) })
		return hits[:min(k, len(hits))], nil
	}), nil
}

func trigrams(text string) map[string]bool {
	text = strings.ToLower(text)
	set := map[string]bool{}
	for i := 3; i <= len(text); i++ {
		set[text[i-3:i]] = true
	}
	return set
}
