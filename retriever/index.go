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
	scratch sync.Pool
}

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

func newCeilings(docs int) []byte { return make([]byte, (docs+blockSize-1)/blockSize*blockSize) }

// finish is called when the scores are final.
func (t *term) finish(docs int) {
	if len(t.postings)*commonOneIn >= docs {
		t.column, t.ceilings = make([]float32, docs), newCeilings(docs)
	}
	for _, p := range t.postings {
		t.highest = max(t.highest, p.score)
		if t.column != nil {
			t.column[p.doc], t.ceilings[p.doc] = p.score, byte(ceiling(p.score))
		}
	}
}

func (x *index) Search(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
	if err := ctx.Err(); err != nil || k < 1 {
		return nil, err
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
	times  float32
	passed int // postings that seek has left behind
}

// parse returns the known words of a query. In a long one, common words that do not
// fit under maxCeiling count as rare.
func (x *index) parse(text string) (rare, common []clause) {
	var terms []*term
	for word := range content(text) {
		if t := x.terms[word]; t != nil {
			terms = append(terms, t)
		}
	}
	slices.SortFunc(terms, func(a, b *term) int { return cmp.Or(len(b.postings)-len(a.postings), cmp.Compare(a.word, b.word)) })
	clauses := make([]clause, 0, len(terms))
	for i, t := range terms {
		if i == 0 || terms[i-1] != t {
			clauses = append(clauses, clause{term: t})
		}
		clauses[len(clauses)-1].times++
	}
	total := 0
	for i, c := range clauses {
		if total += int(c.times) * ceiling(c.highest); c.column == nil || total >= maxCeiling {
			return clauses[i:], clauses[:i]
		}
	}
	return nil, clauses
}
