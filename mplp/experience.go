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
	"github.com/erc/erc/internal/nearest"
	"github.com/erc/erc/internal/train"
)

// A hit is a retrieved training utterance.
type hit struct {
	*erc.Utterance
	feature []float32
}

// A span is the rows of one training conversation.
type span struct{ start, end int }

func (s span) len() int         { return s.end - s.start }
func (s span) has(row int) bool { return s.start <= row && row < s.end }

// An experience is the training utterances, their features, and a way to search them.
// It trusts nothing that a retriever returns.
type experience struct {
	utterances []erc.Utterance
	digest     string
	features   graph.Tensor // a row for each utterance

	retriever string
	searcher  erc.Searcher
	byFeature *nearest.Index // in place of a searcher, in an export that has no index
}

func newExperience(utterances []erc.Utterance) *experience {
	return &experience{utterances: utterances, digest: train.Digest([]erc.Conversation{{Utterances: utterances}})}
}

func (x *experience) corpus(b erc.Backend) erc.Corpus {
	return erc.Corpus{Digest: x.digest, Utterances: slices.Clone(x.utterances), Backend: b}
}

// index builds the experience's searcher, by having r index the utterances.
func (x *experience) index(ctx context.Context, r erc.Retriever, b erc.Backend) error {
	x.retriever = r.Name()
	searcher, err := r.Index(ctx, x.corpus(b))
	if err != nil {
		return x.blame(err)
	}
	return x.setSearcher(searcher)
}

// setSearcher stores a retriever's searcher. It fails if that is nil, or if the name of one of its
// index files has a slash.
func (x *experience) setSearcher(searcher erc.Searcher) error {
	if searcher == nil {
		return x.blame(errors.New("it gave no searcher"))
	}
	x.searcher = searcher
	for name := range x.indexFiles() {
		if strings.ContainsAny(name, `/\`) {
			return x.blame(fmt.Errorf("its file %q needs a name with no slash", name))
		}
	}
	return nil
}

func (x *experience) blame(err error) error { return fmt.Errorf("retriever %s: %w", x.retriever, err) }

// retrieve gives each example the searcher's k best hits, skipping the rows in own. For training
// examples own is their conversation, and for others it is empty.
func (x *experience) retrieve(ctx context.Context, examples []*example, k int, own span) error {
	if own.len() == len(x.utterances) {
		return nil
	}
	// Asking at once for k more than the conversation has would be quadratic in its length.
	// Instead, the few examples that end up short are asked about again, for more hits.
	for asked := k + min(own.len(), 2*k); len(examples) > 0; asked *= 4 {
		queries := make([]erc.Utterance, len(examples))
		for i, e := range examples {
			queries[i] = e.Utterance
		}
		results, err := erc.Search(ctx, x.searcher, len(x.utterances), queries, asked)
		if err != nil {
			return x.blame(err)
		}
		var short []*example
		for i, e := range examples {
			e.hits = x.hits(results[i], k, own)
			mayHaveMore := len(results[i]) >= asked
			if len(e.hits) < k && mayHaveMore {
				short = append(short, e)
			}
		}
		examples = short
	}
	return nil
}

// retrieveByFeature gives each example the k utterances whose features are nearest to its own.
func (x *experience) retrieveByFeature(ctx context.Context, examples []*example, k int) error {
	var queries []float32
	for _, e := range examples {
		queries = append(queries, e.feature...)
	}
	results, err := x.byFeature.Search(ctx, graph.Matrix(queries, x.features.Shape[1]), k)
	if err != nil {
		return err
	}
	for i, e := range examples {
		e.hits = x.hits(results[i], k, span{})
	}
	return nil
}

// hits returns the utterance and feature of each of the first k results that are outside own.
func (x *experience) hits(results []erc.Hit, k int, own span) []hit {
	var hits []hit
	for _, r := range results {
		if len(hits) < k && !own.has(r.Index) {
			hits = append(hits, hit{Utterance: &x.utterances[r.Index], feature: x.features.Row(r.Index)})
		}
	}
	return hits
}

// Close releases the feature index or the searcher. It does nothing if x is nil.
func (x *experience) Close() error {
	if x == nil {
		return nil
	}
	if x.byFeature != nil {
		return x.byFeature.Close()
	}
	if closer, ok := x.searcher.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
