package retriever

import (
	"context"
	"fmt"
	"hash/fnv"
	"iter"
	"math"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/words"
)

// BM25 ranks utterances by the words that they share with the query, with Lucene's
// formula. Letter case and punctuation do not count, emoji do, and there are no
// stop words. The zero value has K1 1.5 and B 0.75.
type BM25 struct {
	K1 float64 // how slowly repeats of a word stop counting; above 0
	B  float64 // how much a long utterance is discounted; from 0 to 1
}

const tunedBM25 = "bm25(k1=%g,b=%g)"

var standardBM25 = BM25{K1: 1.5, B: 0.75}

// Name returns "bm25", followed by the parameters if they are not the usual ones.
func (r BM25) Name() string {
	if r == (BM25{}) || r == standardBM25 {
		return "bm25"
	}
	return fmt.Sprintf(tunedBM25, r.K1, r.B)
}

// Index returns a searcher of the corpus. It scores every word of every utterance in advance, so
// that a search only adds. The searcher is also an [erc.BatchSearcher] and an [erc.IndexSaver].
func (r BM25) Index(ctx context.Context, c erc.Corpus) (erc.Searcher, error) {
	if r == (BM25{}) {
		r = standardBM25
	}
	valid := r.K1 > 0 && r.K1 <= 1000 && r.B >= 0 && r.B <= 1 // and not NaN
	if !valid {
		return nil, fmt.Errorf("%s: k1 must be above 0 and at most 1000, and b from 0 to 1", r.Name())
	}
	x := newIndex(len(c.Utterances))
	lengths := make([]float64, x.size)
	for doc, u := range c.Utterances {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for word := range wordHashes(u.Text) {
			x.count(word, int32(doc))
			lengths[doc]++
		}
	}
	r.score(x, lengths)
	return x, nil
}

// score turns the counts in an index's postings into scores.
func (r BM25) score(x *index, lengths []float64) {
	docs := float64(x.size)
	totalLength := 0.0
	for _, length := range lengths {
		totalLength += length
	}
	for _, t := range x.terms {
		docsWithTerm := float64(len(t.postings))
		idf := math.Log(1 + (docs-docsWithTerm+0.5)/(docsWithTerm+0.5))
		for i, p := range t.postings {
			count := float64(p.score)
			lengthNorm := 1 - r.B + r.B*lengths[p.doc]*docs/totalLength
			t.postings[i].score = float32(idf * count / (count + r.K1*lengthNorm))
		}
		t.finish(x.size)
	}
}

// wordHashes yields a hash of each token that is not punctuation.
func wordHashes(text string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for token := range words.All(text) {
			if words.IsPunctuation(token) {
				continue
			}
			h := fnv.New64a()
			h.Write([]byte(token))
			if !yield(h.Sum64()) {
				return
			}
		}
	}
}
