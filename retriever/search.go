package retriever

import (
	"math"
	"math/bits"
	"slices"

	"github.com/erc/erc"
)

// A search is the memory for one query at a time. Its inner loops write first and
// then decide whether to keep, which compiles without a branch to mispredict.
type search struct {
	sums  []float32 // by document; all zero between queries
	seen  []posting // starts with the documents whose sum is not zero
	found []posting // a copy of those, to filter
}

// run never walks the long postings of common words. It adds up the rare words, looks
// up the common ones for the documents that those found, and then skims the other
// documents for any that common words alone could lift into the top k.
func (s *search) run(clauses []clause, k int) []erc.Hit {
	n := 0
	for ; len(clauses) > 0 && !clauses[0].skimmable; clauses = clauses[1:] {
		n = s.add(clauses[0], n)
	}
	s.found = append(s.found[:0], s.seen[:n]...)
	for i, d := range s.found {
		s.found[i].score = s.sums[d.doc]
	}
	// Completing the leaders first gives a floor that most documents soon fall under.
	floor := rank(complete(rank(s.found, 2*k).docs, clauses, 0), k).floor()
	top := rank(complete(s.found, clauses, floor), k)
	if len(clauses) > 0 {
		s.skim(clauses, &top)
	}
	for _, d := range s.seen[:n] {
		s.sums[d.doc] = 0
	}
	hits := make([]erc.Hit, len(top.docs))
	for i, d := range top.docs {
		hits[i] = erc.Hit{Index: int(d.doc), Score: float64(d.score)}
	}
	return hits
}

// add applies a clause to all its documents, and returns the new number seen.
func (s *search) add(c clause, n int) int {
	sums, seen := s.sums, s.seen
	for _, p := range c.postings {
		sum := sums[p.doc]
		seen[n].doc, sums[p.doc] = p.doc, sum+float32(c.times*p.score)
		n += below(sum, math.SmallestNonzeroFloat32)
	}
	return n
}

// skim offers top the unseen documents whose ceilings add up to its floor. It adds
// and tests eight documents at a time, a byte each.
func (s *search) skim(clauses []clause, top *ranking) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var block [blockWords]uint64
	for start := 0; start < len(clauses[0].ceilings) && top.floor() <= clauses[0].bound; start += blockWords {
		clear(block[:])
		for _, c := range clauses {
			ceilings, times := (*[blockWords]uint64)(c.ceilings[start:]), uint64(c.times)
			for i := 0; i < blockWords; i += 4 {
				block[i] += times * ceilings[i]
				block[i+1] += times * ceilings[i+1]
				block[i+2] += times * ceilings[i+2]
				block[i+3] += times * ceilings[i+3]
			}
		}
		// Adding lift sets the high bit of each byte that has reached the floor.
		lift := ones * uint64(128-min(128, max(1, int(top.floor()*steps))))
		for i, word := range &block {
			for reached := (word&^highs + lift | word) & highs; reached != 0; reached &= reached - 1 {
				doc := [1]posting{{doc: int32(8*(start+i) + bits.TrailingZeros64(reached)/8)}}
				if s.sums[doc[0].doc] == 0 {
					top.offer(complete(doc[:], clauses, 0)[0])
				}
			}
		}
	}
}

// complete adds common words to the scores of docs, and drops in place those that
// cannot reach the floor.
func complete(docs []posting, rest []clause, floor float32) []posting {
	for i, c := range rest {
		need, n := floor, 0
		if i+1 < len(rest) {
			need = max(0, floor*(2-rounding)-rest[i+1].bound)
		}
		column := c.column
		for _, d := range docs {
			d.score += float32(c.times * column[d.doc])
			docs[n] = d
			n += 1 - below(d.score, need)
		}
		docs = docs[:n]
	}
	return docs
}

// below returns 1 if a < b, and otherwise 0. Neither may be negative.
func below(a, b float32) int { return int((math.Float32bits(a) - math.Float32bits(b)) >> 31) }

// A ranking keeps the k best documents in order. Ties go to the lower index.
type ranking struct {
	k    int
	docs []posting
}

func rank(docs []posting, k int) ranking {
	r := ranking{k, make([]posting, 0, min(k, len(docs)))}
	floor := float32(0)
	for _, d := range docs {
		if d.score >= floor {
			r.offer(d)
			floor = r.floor()
		}
	}
	return r
}

func (r *ranking) offer(d posting) {
	place := len(r.docs)
	for place > 0 && (d.score > r.docs[place-1].score || d.score == r.docs[place-1].score && d.doc < r.docs[place-1].doc) {
		place--
	}
	if place < r.k {
		r.docs = slices.Insert(r.docs[:min(len(r.docs), r.k-1)], place, d)
	}
}

// floor returns the score below which a document cannot enter.
func (r ranking) floor() float32 {
	if len(r.docs) < r.k {
		return 0
	}
	return r.docs[r.k-1].score
}
