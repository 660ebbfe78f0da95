package retriever

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/erc/erc"
)

// An index finds the documents with the highest sums of positive word scores.
type index struct {
	size     int
	terms    map[string]*term
	searches sync.Pool
}

type term struct {
	id       int
	postings []posting // by document
	highest  float32

	// A common word also has its score in every document, exactly and as a ceiling:
	// rounded up to whole steps, in a byte.
	column   []float32
	ceilings []uint64
}

type posting struct {
	doc   int32
	score float32
}

// count adds 1 to a word's score in doc, which is the latest document.
func (x *index) count(word string, doc int32) {
	t := x.terms[word]
	if t == nil {
		t = &term{id: len(x.terms)}
		x.terms[word] = t
	}
	if n := len(t.postings); n == 0 || t.postings[n-1].doc != doc {
		t.postings = append(t.postings, posting{doc: doc})
	}
	t.postings[len(t.postings)-1].score++
}

const (
	commonOneIn = 32  // a word is common if one document in this many has it
	steps       = 8   // in a score of 1
	blockWords  = 128 // ceilings come in whole blocks
)

func ceiling(score float32) int { return int(score*steps) + 1 }

// finish is called when the scores are final.
func (t *term) finish(docs int) {
	if len(t.postings)*commonOneIn >= docs {
		t.column, t.ceilings = make([]float32, docs), make([]uint64, (docs/8/blockWords+1)*blockWords)
	}
	for _, p := range t.postings {
		t.highest = max(t.highest, p.score)
		if t.column != nil {
			t.column[p.doc] = p.score
			t.ceilings[p.doc/8] |= uint64(ceiling(p.score)) << (p.doc % 8 * 8)
		}
	}
}

func (x *index) Search(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
	if err := ctx.Err(); err != nil || k < 1 || x.size == 0 {
		return nil, err
	}
	s, ok := x.searches.Get().(*search)
	if !ok {
		s = &search{sums: make([]float32, x.size), seen: make([]posting, x.size+1)}
	}
	defer x.searches.Put(s)
	return s.run(x.parse(query.Text), min(k, x.size)), nil
}

func (x *index) SearchAll(ctx context.Context, queries []erc.Utterance, k int) ([][]erc.Hit, error) {
	hits := make([][]erc.Hit, len(queries))
	var taken atomic.Int64
	var g errgroup.Group
	for range min(len(queries), runtime.GOMAXPROCS(0)) {
		g.Go(func() (err error) {
			for i := taken.Add(1) - 1; int(i) < len(queries) && err == nil; i = taken.Add(1) - 1 {
				hits[i], err = x.Search(ctx, queries[i], k)
			}
			return err
		})
	}
	return hits, g.Wait()
}

// rounding widens a bound by more than the error of adding in float32.
const rounding = 1.0001

// A clause is a word of a query.
type clause struct {
	*term
	times float32
	bound float32 // the most that this clause and the later ones can add
	// skimmable means that these are all common, and that their ceilings fit in a byte.
	skimmable bool
}

// parse returns the known words of a query, rarest first.
func (x *index) parse(text string) []clause {
	var terms []*term
	for word := range content(text) {
		if t := x.terms[word]; t != nil {
			terms = append(terms, t)
		}
	}
	slices.SortFunc(terms, func(a, b *term) int { return cmp.Or(len(a.postings)-len(b.postings), a.id-b.id) })
	clauses := make([]clause, 0, len(terms))
	for i, t := range terms {
		if i == 0 || terms[i-1] != t {
			clauses = append(clauses, clause{term: t})
		}
		clauses[len(clauses)-1].times++
	}
	bound, ceilings := float32(0), 0
	for i, c := range slices.Backward(clauses) {
		bound += c.times * c.highest * rounding
		ceilings += int(c.times) * ceiling(c.highest)
		clauses[i].bound, clauses[i].skimmable = bound, c.column != nil && ceilings <= math.MaxUint8
	}
	return clauses
}
