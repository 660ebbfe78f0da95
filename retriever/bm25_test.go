package retriever

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/fixture"
)

func ExampleBM25() {
	ctx := context.Background()
	corpus := erc.Corpus{Utterances: []erc.Utterance{{Text: "Thanks a lot!"}, {Text: "It broke again."}, {Text: "Not again!"}}}
	searcher, _ := BM25{}.Index(ctx, corpus)
	hits, _ := searcher.Search(ctx, erc.Utterance{Text: "Again?!"}, 5)
	for _, h := range hits {
		fmt.Println(corpus.Utterances[h.Index].Text)
	}
	// Output:
	// Not again!
	// It broke again.
}

func utterances(texts []string) []erc.Utterance {
	list := make([]erc.Utterance, len(texts))
	for i, text := range texts {
		list[i].Text = text
	}
	return list
}

func searchAll(t require.TestingT, corpus, queries []string, k int) [][]erc.Hit {
	searcher, err := BM25{}.Index(context.Background(), erc.Corpus{Utterances: utterances(corpus)})
	require.NoError(t, err)
	hits, err := searcher.(erc.BatchSearcher).SearchAll(context.Background(), utterances(queries), k)
	require.NoError(t, err)
	return hits
}

// compare takes the ten best scores that bm25s gave each query, in oracle/vectors.py.
func compare(t *testing.T, vectors string) {
	t.Helper()
	v := fixture.JSON[[]struct {
		Corpus   []string
		Searches []struct {
			Query  string
			Scores map[int]float64
		}
	}](t, vectors)[0]
	var queries []string
	for _, s := range v.Searches {
		queries = append(queries, s.Query)
	}
	require.NotEmpty(t, queries)
	for i, hits := range searchAll(t, v.Corpus, queries, 10) {
		want := v.Searches[i].Scores
		rising := slices.Sorted(maps.Values(want))
		require.Len(t, hits, len(want), queries[i])
		for rank, h := range hits {
			// bm25s breaks a tie for the last place in its own way.
			assert.InEpsilon(t, cmp.Or(want[h.Index], rising[0]), h.Score, 1e-5, queries[i])
			assert.InEpsilon(t, rising[len(rising)-1-rank], h.Score, 1e-5, queries[i])
		}
	}
}

func TestScoresEqualBM25s(t *testing.T)     { compare(t, fixture.Path("vectors", "bm25.json")) }
func TestRealScoresEqualBM25s(t *testing.T) { compare(t, fixture.Oracle(t, "bm25.json")) }

// With k as large as the corpus nothing is skipped, so that is the reference.
func TestSkippingChangesNoHit(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		texts := func(n, longest int) (list []string) {
			for range n {
				var text strings.Builder
				for range random.IntN(longest) {
					fmt.Fprint(&text, int(math.Pow(400, random.Float64())), " ") // as skewed as words are
				}
				list = append(list, text.String())
			}
			return list
		}
		corpus, queries := texts(random.IntN(400), 12), append(texts(5, 8), texts(2, 200)...)
		k := 1 + random.IntN(8)
		all := searchAll(t, corpus, queries, len(corpus)+1)
		for i, hits := range searchAll(t, corpus, queries, k) {
			require.Equal(t, all[i][:min(k, len(all[i]))], hits)
			require.True(t, slices.IsSortedFunc(all[i], func(a, b erc.Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index) }))
		}
	})
}

func TestAssemblyAgreesWithGo(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		size := blockSize * rapid.IntRange(1, 3).Draw(t, "blocks")
		var columns [][]byte
		for _, most := range []byte{maxCeiling, 100, 27} {
			columns = append(columns, rapid.SliceOfN(rapid.ByteMax(most), size, size).Draw(t, "column"))
		}
		least := rapid.IntRange(1, maxCeiling).Draw(t, "least")
		for start := 0; start <= size; start += blockSize {
			block, mask := nextBlock(columns, start, least)
			wantBlock, wantMask := nextBlockGo(columns, start, least)
			require.Equal(t, [2]uint64{uint64(wantBlock), wantMask}, [2]uint64{uint64(block), mask})
		}
	})
}

func TestNames(t *testing.T) {
	for _, r := range []BM25{{}, {K1: 1.2, B: 0}} {
		named, err := Named(r.Name())
		require.NoError(t, err)
		assert.Equal(t, r, named)
	}
	_, err := Named("mine")
	require.ErrorContains(t, err, "not a built-in")
	_, err = BM25{K1: 1, B: 2}.Index(t.Context(), erc.Corpus{})
	assert.ErrorContains(t, err, "b from 0 to 1")
}
