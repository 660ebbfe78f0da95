package retriever

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/erc/erc"
)

// A ceiling is a score rounded up to whole steps, in a byte. Adding ceilings eight
// at a time shows which few documents are worth scoring exactly.
const (
	steps      = 4   // in a score of 1
	maxCeiling = 128 // stands for any higher score too
	blockSize  = 64  // documents whose ceilings are added together
)

func ceiling(score float32) int { return min(maxCeiling, int(score*steps)+1) }

// search walks the postings of rare words only, into scratch, which it leaves all
// zero as it found it. The ceilings of the common words must add up to less than
// maxCeiling, so that no byte overflows.
func search(scratch []byte, rare, common []clause, k int) []erc.Hit {
	defer clear(scratch)
	for _, c := range rare {
		for _, p := range c.postings {
			scratch[p.doc] = byte(min(maxCeiling, int(scratch[p.doc])+ceiling(c.times*p.score)))
		}
	}
	columns := [][]byte{scratch}
	for _, c := range common {
		for range int(c.times) {
			columns = append(columns, c.ceilings)
		}
	}

	top := ranking{k: k}
	for start := 0; start < len(scratch); start += blockSize {
		var reached uint64
		start, reached = nextBlock(columns, start, ceiling(top.floor))
		for ; reached != 0; reached &= reached - 1 {
			doc, score := start+bits.TrailingZeros64(reached), float32(0)
			for i := 0; i < len(rare) && scratch[doc] > 0; i++ {
				score += float32(rare[i].times * rare[i].seek(int32(doc)))
			}
			for _, c := range common {
				score += float32(c.times * c.column[doc])
			}
			top.offer(doc, score)
		}
	}
	return top.hits
}

// seek returns the word's score in doc. Calls must come in rising order of doc.
func (c *clause) seek(doc int32) float32 {
	rest := c.postings[c.passed:]
	for len(rest) > 0 && rest[0].doc < doc {
		rest = rest[1:]
	}
	if c.passed = len(c.postings) - len(rest); len(rest) > 0 && rest[0].doc == doc {
		return rest[0].score
	}
	return 0
}

// A ranking keeps the k best hits in order. Ties go to the lower index.
type ranking struct {
	k     int
	hits  []erc.Hit
	floor float32 // the last hit's score, once there are k
}

func (r *ranking) offer(doc int, score float32) {
	if score < r.floor {
		return
	}
	h := erc.Hit{Index: doc, Score: float64(score)}
	place := sort.Search(len(r.hits), func(i int) bool {
		return h.Score > r.hits[i].Score || h.Score == r.hits[i].Score && doc < r.hits[i].Index
	})
	if place < r.k {
		r.hits = slices.Insert(r.hits[:min(len(r.hits), r.k-1)], place, h)
	}
	if len(r.hits) == r.k {
		r.floor = float32(r.hits[r.k-1].Score)
	}
}
