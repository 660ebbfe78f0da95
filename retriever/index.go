package retriever

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sort"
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
	column   []float32 // for a common word, its score in every document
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

// A word is common if one document in this many has it.
const commonOneIn = 32

// finish is called when the scores are final.
func (t *term) finish(docs int) {
	if len(t.postings)*commonOneIn >= docs {
		t.column = make([]float32, docs)
	}
	for _, p := range t.postings {
		t.highest = max(t.highest, p.score)
		if t.column != nil {
			t.column[p.doc] = p.score
		}
	}
}

func (x *index) Search(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
	if err := ctx.Err(); err != nil || k < 1 {
		return nil, err
	}
	s, ok := x.searches.Get().(*search)
	if !ok {
		s = &search{sums: make([]float32, x.size), seen: make([]int32, x.size+1)}
	}
	defer x.searches.Put(s)
	return s.run(x.parse(query.Text), k), nil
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

// A clause is a word of a query.
type clause struct {
	*term
	times float32
	bound float32 // the most that this clause and the later ones can add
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
	const rounding = 1.0001
	bound := float32(0)
	for i, c := range slices.Backward(clauses) {
		bound += c.times * c.highest * rounding
		clauses[i].bound = bound
	}
	return clauses
}

// A search is the memory for one query at a time.
type search struct {
	sums []float32 // by document; all zero between queries
	seen []int32   // starts with the documents whose sum is not zero
}

// run is the MaxScore algorithm. Rare words are added in full. Before each common
// word it checks whether the words that are left could lift a new document into the
// top k; once they cannot, they are only looked up for documents still in reach.
func (s *search) run(clauses []clause, k int) []erc.Hit {
	n, floor := 0, float32(0)
	for ; len(clauses) > 0; clauses = clauses[1:] {
		c := clauses[0]
		if c.column != nil && n >= k {
			if floor == 0 {
				floor = s.best(s.leaders(s.seen[:n], k), clauses, k, 0).floor()
			}
			if c.bound < floor {
				break
			}
		}
		n = s.add(c, n)
	}
	top := s.best(s.seen[:n], clauses, k, floor)
	for _, doc := range s.seen[:n] {
		s.sums[doc] = 0
	}
	return top.hits
}

// add applies a clause to all its documents, and returns the new number seen.
func (s *search) add(c clause, n int) int {
	sums, seen := s.sums, s.seen
	for _, p := range c.postings {
		sum := sums[p.doc]
		seen[n] = p.doc
		if sum == 0 {
			n++
		}
		sums[p.doc] = sum + float32(c.times*p.score)
	}
	return n
}

// leaders returns a few of docs with high sums, whose full scores make a good floor.
func (s *search) leaders(docs []int32, k int) []int32 {
	var leaders []int32
	for _, hit := range s.best(docs, nil, 2*k, 0).hits {
		leaders = append(leaders, int32(hit.Index))
	}
	return leaders
}

// best completes the sums of docs with the common words that are left, and ranks
// them. It drops a document as soon as it cannot reach the floor.
func (s *search) best(docs []int32, rest []clause, k int, floor float32) ranking {
	top := ranking{k: k, hits: make([]erc.Hit, 0, min(k, len(docs)))}
next:
	for _, doc := range docs {
		sum := s.sums[doc]
		for i := range rest {
			c := &rest[i]
			if sum+c.bound < floor {
				continue next
			}
			sum += float32(c.times * c.column[doc])
		}
		if sum >= floor {
			top.offer(erc.Hit{Index: int(doc), Score: float64(sum)})
			floor = max(floor, top.floor())
		}
	}
	return top
}

// A ranking keeps the k best hits in order. Ties go to the lower index.
type ranking struct {
	k    int
	hits []erc.Hit
}

func (r *ranking) offer(h erc.Hit) {
	place := sort.Search(len(r.hits), func(i int) bool {
		return h.Score > r.hits[i].Score || h.Score == r.hits[i].Score && h.Index < r.hits[i].Index
	})
	if place < r.k {
		r.hits = slices.Insert(r.hits[:min(len(r.hits), r.k-1)], place, h)
	}
}

// floor returns the score below which a hit cannot enter.
func (r ranking) floor() float32 {
	if len(r.hits) < r.k {
		return 0
	}
	return float32(r.hits[r.k-1].Score)
}
