package retriever

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/parallel"
)

// An index finds the documents with the highest sums of positive word scores.
type index struct {
	size    int
	terms   map[uint64]*term
	scratch sync.Pool // of *[]byte, from newCeilings
}

func newIndex(size int) *index { return &index{size: size, terms: map[uint64]*term{}} }

// A term is a word, with its score in each document that has it.
type term struct {
	word     uint64
	postings []posting // by document
	highest  float32

	// A common word also has its score in every document, exactly and as a ceiling.
	column   []float32
	ceilings []byte
}

type posting struct {
	doc   int32
	score float32
}

// count adds 1 to a word's score in doc, which is the latest document.
func (x *index) count(word uint64, doc int32) {
	t := x.terms[word]
	if t == nil {
		t = &term{word: word}
		x.terms[word] = t
	}
	if n := len(t.postings); n == 0 || t.postings[n-1].doc != doc {
		t.postings = append(t.postings, posting{doc: doc})
	}
	t.postings[len(t.postings)-1].score++
}

// A word is common if one document in this many has it.
const commonOneIn = 32

// newCeilings returns a zero byte for each document, padded to whole blocks.
func newCeilings(docs int) []byte { return make([]byte, (docs+blockSize-1)/blockSize*blockSize) }

// finish records the term's highest score and, for a common word, fills in its column and ceilings.
// Call it once the postings' scores are final.
func (t *term) finish(docs int) {
	if len(t.postings)*commonOneIn >= docs {
		t.column = make([]float32, docs)
		t.ceilings = newCeilings(docs)
	}
	for _, p := range t.postings {
		t.highest = max(t.highest, p.score)
		if t.column != nil {
			t.column[p.doc] = p.score
			t.ceilings[p.doc] = byte(ceiling(p.score))
		}
	}
}

func (x *index) Search(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if k < 1 {
		return nil, nil
	}
	scratch, ok := x.scratch.Get().(*[]byte)
	if !ok {
		scratch = new(newCeilings(x.size))
	}
	defer x.scratch.Put(scratch)
	rare, common := x.parse(query.Text)
	return search(*scratch, rare, common, k), nil
}

func (x *index) SearchAll(ctx context.Context, queries []erc.Utterance, k int) ([][]erc.Hit, error) {
	hits := make([][]erc.Hit, len(queries))
	err := parallel.For(len(queries), 1, func(i int) (err error) {
		hits[i], err = x.Search(ctx, queries[i], k)
		return err
	})
	return hits, err
}

// A clause is a word of a query.
type clause struct {
	*term
	times  float32 // that the query has it
	passed int     // postings that seek has left behind
}

// parse splits a query's known words into rare and common ones. The common words' ceilings must sum
// to less than maxCeiling, so in a long query those that do not fit count as rare.
func (x *index) parse(text string) (rare, common []clause) {
	clauses := x.clauses(text)
	total := 0
	for i, c := range clauses {
		total += int(c.times) * ceiling(c.highest)
		if c.column == nil || total >= maxCeiling {
			return clauses[i:], clauses[:i]
		}
	}
	return nil, clauses
}

// clauses returns the distinct known words of a query, commonest first.
func (x *index) clauses(text string) []clause {
	const usual = 32
	clauses := make([]clause, 0, usual)
	for word := range wordHashes(text) {
		t := x.terms[word]
		if t == nil {
			continue
		}
		// Merging before the list grows keeps a long query's as short as its vocabulary.
		if len(clauses) == cap(clauses) {
			clauses = merge(clauses)
			clauses = slices.Grow(clauses, len(clauses))
		}
		clauses = append(clauses, clause{term: t, times: 1})
	}
	return merge(clauses)
}

// merge sorts clauses in place, commonest first, and joins those of the same word.
func merge(clauses []clause) []clause {
	slices.SortFunc(clauses, func(a, b clause) int {
		if len(a.postings) != len(b.postings) {
			return len(b.postings) - len(a.postings)
		}
		return cmp.Compare(a.word, b.word)
	})
	merged := clauses[:0]
	for _, c := range clauses {
		last := len(merged) - 1
		if last >= 0 && merged[last].term == c.term {
			merged[last].times += c.times
		} else {
			merged = append(merged, c)
		}
	}
	return merged
}
