package mplp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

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
	digest     string
	features   graph.Tensor // a row for each utterance
	retriever  string
	searcher   erc.Searcher
}

func newExperience(utterances []erc.Utterance) *experience {
	return &experience{utterances: utterances, digest: train.Digest([]erc.Conversation{{Utterances: utterances}})}
}

func (x *experience) corpus(b erc.Backend) erc.Corpus {
	return erc.Corpus{Digest: x.digest, Utterances: slices.Clone(x.utterances), Backend: b}
}

func (x *experience) index(ctx context.Context, r erc.Retriever, b erc.Backend) error {
	searcher, err := r.Index(ctx, x.corpus(b))
	return x.adopt(r, searcher, err)
}

// adopt takes what r gave.
func (x *experience) adopt(r erc.Retriever, searcher erc.Searcher, err error) error {
	if x.retriever = r.Name(); err != nil {
		return x.blame(err)
	}
	if x.searcher = searcher; searcher == nil {
		return x.blame(errors.New("it gave no searcher"))
	}
	for name := range x.indexFiles() {
		if strings.ContainsAny(name, `/\`) {
			return x.blame(fmt.Errorf("its file %q needs a name with no slash", name))
		}
	}
	return nil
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
		queries := make([]erc.Utterance, len(examples))
		for i, e := range examples {
			queries[i] = e.Utterance
		}
		results, err := erc.Search(ctx, x.searcher, len(x.utterances), queries, ask)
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

// Close also works on nil.
func (x *experience) Close() error {
	if x != nil {
		if c, ok := x.searcher.(io.Closer); ok {
			return c.Close()
		}
	}
	return nil
}
