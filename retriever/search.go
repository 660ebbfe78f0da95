package retriever

import (
	"math/bits"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/nearest"
)

// A ceiling is a score rounded up to whole steps, in a byte. Adding ceilings eight
// at a time shows which few documents are worth scoring exactly.
const (
	steps      = 4   // in a score of 1
	maxCeiling = 128 // stands for any higher score too
	blockSize  = 64  // documents whose ceilings are added together
)

// ceiling returns the least number of whole steps that exceeds a score, capped at maxCeiling.
func ceiling(score float32) int { return min(maxCeiling, int(score*steps)+1) }

// search returns the k documents that score highest for a query's words. It bounds each score
// by summing ceilings, the rare words' into scratch and the common words' block by block, and
// scores exactly only the documents that could be among the best.
//
// scratch must be all zero, and is left so. The ceilings of the common words must add up to
// less than maxCeiling, so that no byte overflows.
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

	top := nearest.Ranking{K: k}
	for start := 0; start < len(scratch); start += blockSize {
		var candidates uint64 // a bit for each document of the block
		start, candidates = nextBlock(columns, start, ceiling(top.Floor))
		for candidates != 0 {
			doc := start + bits.TrailingZeros64(candidates)
			candidates &= candidates - 1 // clears that bit

			var score float32
			if scratch[doc] > 0 {
				for i := range rare {
					score += float32(rare[i].times * rare[i].seek(int32(doc)))
				}
			}
			for _, c := range common {
				score += float32(c.times * c.column[doc])
			}
			top.Offer(doc, score)
		}
	}
	return top.Hits
}

// seek returns the word's score in doc. Calls must come in rising order of doc.
func (c *clause) seek(doc int32) float32 {
	rest := c.postings[c.passed:]
	for len(rest) > 0 && rest[0].doc < doc {
		rest = rest[1:]
	}
	c.passed = len(c.postings) - len(rest)
	if len(rest) > 0 && rest[0].doc == doc {
		return rest[0].score
	}
	return 0
}
