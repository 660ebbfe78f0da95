package retriever_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/retriever"
)

func ExampleBERTScore() {
	ctx := context.Background()
	r, _ := retriever.NewBERTScore(ctx, "../testdata/tiny-bert", 0) // or hub.Fetch(ctx, retriever.DefaultEncoder, nil)
	s, _ := r.Index(ctx, erc.Corpus{Utterances: []erc.Utterance{{Text: "Noodles?"}, {Text: "The van is here."}}})
	hits, _ := s.Search(ctx, erc.Utterance{Text: "the VAN is here."}, 1)
	fmt.Printf("%d %.2f\n", hits[0].Index, hits[0].Score)
	// Output: 1 1.00
}

func bertScore(t *testing.T, dir string, layer int) retriever.BERTScore {
	t.Helper()
	r, err := retriever.NewBERTScore(t.Context(), dir, layer)
	require.NoError(t, err)
	return r
}

func searcher(t *testing.T, r erc.Retriever, texts ...string) erc.BatchSearcher {
	t.Helper()
	s, err := r.Index(t.Context(), erc.Corpus{Utterances: said(texts...)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.(interface{ Close() error }).Close()) })
	return s.(erc.BatchSearcher)
}

func said(texts ...string) (list []erc.Utterance) {
	for _, text := range texts {
		list = append(list, erc.Utterance{Text: text})
	}
	return list
}

// comparePairs takes scores that the bert-score package gave, in oracle/encoders.py.
func comparePairs(t *testing.T, r retriever.BERTScore, path string) {
	t.Helper()
	pairs := fixture.JSON[[]struct {
		Query, Text string
		F1          float64
	}](t, path)
	var queries, texts []string
	for _, p := range pairs {
		queries, texts = append(queries, p.Query), append(texts, p.Text)
	}
	s := searcher(t, r, texts...)
	all, err := s.SearchAll(t.Context(), said(queries...), len(texts))
	require.NoError(t, err)
	require.NotEmpty(t, all)
	worst := 0.0
	for i, hits := range all {
		worst = max(worst, math.Abs(hits[slices.IndexFunc(hits, func(h erc.Hit) bool { return h.Index == i })].Score-pairs[i].F1))
	}
	t.Logf("%s: %d pairs differ by at most %.1e", r.Name(), len(pairs), worst)
	assert.Less(t, worst, 1e-4)
}

func TestBERTScoreEqualsThePackages(t *testing.T) {
	for kind, layer := range map[string]int{"bert": 0, "roberta": 1, "distilbert": 2} {
		r := bertScore(t, fixture.Path("tiny-"+kind), layer)
		for _, r.Backend = range backends.All {
			comparePairs(t, r, fixture.Path("vectors", "bertscore-"+kind+".json"))
		}
	}
}

func TestRealBERTScoreEqualsThePackages(t *testing.T) {
	for _, kind := range []string{"bert", "roberta"} {
		dir, err := filepath.EvalSymlinks(fixture.Oracle(t, kind)) // its name decides the layer
		require.NoError(t, err)
		comparePairs(t, bertScore(t, dir, 0), fixture.Oracle(t, "bertscore-"+kind+".json"))
	}
}

func TestConformance(t *testing.T) {
	erctest.Retriever(t, retriever.BM25{})
	r := bertScore(t, fixture.Path("tiny-bert"), 0)
	for _, r.Backend = range backends.All {
		erctest.Retriever(t, r)
	}
}

// So large a corpus makes a query's tokens span several runs.
func TestBERTScoreDoesNotVaryWithTheBatch(t *testing.T) {
	r, long := bertScore(t, fixture.Path("tiny-bert"), 0), strings.Repeat("the van is late ", 100)
	queries := said("The van is here.", "", long, "Noodles?", long+"!")
	want, err := searcher(t, r, "Noodles!", "", "Is the van here?", long).SearchAll(t.Context(), queries, 3)
	require.NoError(t, err)
	assert.Empty(t, want[1], "an empty query has no hit")

	large := searcher(t, r, append([]string{"Noodles!", "", "Is the van here?", long}, make([]string, 40_000)...)...)
	for _, first := range []int{0, 3} {
		got, err := large.SearchAll(t.Context(), queries[first:], 100)
		require.NoError(t, err)
		assert.Equal(t, want[first:], got)
	}
}

func TestBERTScoresNameAndLayer(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "models--google--bert_uncased_L-2_H-128_A-2", "snapshots", "abc")
	require.NoError(t, os.CopyFS(dir, os.DirFS(fixture.Path("tiny-bert"))))
	name := bertScore(t, dir, 0).Name()
	assert.Regexp(t, `^bertscore\(bert_uncased_L-2_H-128_A-2,layer=1,[0-9a-f]{8}\)$`, name)
	fixture.Edit(t, filepath.Join(dir, "config.json"), func(s string) string { return s + " " })
	assert.NotEqual(t, name, bertScore(t, dir, 0).Name())

	_, err := retriever.NewBERTScore(t.Context(), dir, 3)
	require.ErrorContains(t, err, "the layer is 3, and must be from 1 to 2")
	_, err = retriever.NewBERTScore(t.Context(), fixture.Path("tiny-bart"), 0)
	require.ErrorContains(t, err, "use an encoder of one of the types bert, ")
	_, err = retriever.BERTScore{}.Index(t.Context(), erc.Corpus{})
	assert.ErrorContains(t, err, "NewBERTScore")
}

func TestALongQueryTakesLittleMemory(t *testing.T) {
	s := searcher(t, bertScore(t, fixture.Path("tiny-bert"), 0), "Noodles!", "Is the van here?")
	queries := said(strings.Repeat("van ! ", erc.MaxUtteranceBytes/8))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	hits, err := s.SearchAll(t.Context(), queries, 2)
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Len(t, hits[0], 2)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(queries[0].Text)))
}
