//go:build libtorch

package mplp

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/retriever"
)

func Example() {
	ctx := context.Background()
	out, _ := os.MkdirTemp("", "erc-example")
	defer os.RemoveAll(out)
	chat := []erc.Conversation{{Utterances: []erc.Utterance{
		{Speaker: "Ana", Text: "You are late again!", Label: "anger"},
		{Speaker: "Ben", Text: "I brought cake.", Label: "neutral"},
	}}}

	job := Job{Settings: Defaults(), Train: chat, Dev: chat, Base: "../testdata/tiny-bart", Backend: torch.Backend{}, Out: out}
	if _, err := Train(ctx, job); err != nil {
		fmt.Println(err)
		return
	}
	m, _ := Open(ctx, out)
	defer m.Close()
	fmt.Println(m.Labels())
	// Output: [anger neutral]
}

func open(t *testing.T, dir string, options ...erc.Option) *Model {
	t.Helper()
	m, err := Open(t.Context(), dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

// sample opens a folder of format 1, and reads the conversations that it was trained on.
func sample(t *testing.T, options ...erc.Option) (*Model, []erc.Conversation) {
	t.Helper()
	return open(t, fixture.Path("models", "mplp-format1"), options...), readCorpus(t, fixture.Path("parity", "conversations.jsonl"))
}

func classify(t *testing.T, m *Model, utterances []erc.Utterance) []erc.Prediction {
	t.Helper()
	predictions, err := m.Classify(t.Context(), erc.Conversation{Utterances: utterances})
	require.NoError(t, err)
	return predictions
}

func assertSame(t *testing.T, want, got []erc.Prediction) {
	t.Helper()
	if assert.Len(t, got, len(want)) {
		for i := range want {
			assert.InDeltaMapValues(t, want[i].Probabilities(), got[i].Probabilities(), 1e-4, "turn %d", i)
		}
	}
}

// The expected probabilities are PyTorch's for the same folder, from oracle/vectors.py.
func TestFormat1OpensAndAgreesWithPyTorchOnEveryBackend(t *testing.T) {
	for _, b := range backends.All {
		t.Run(b.Name(), func(t *testing.T) {
			m, corpus := sample(t, erc.WithBackend(b))
			all, err := m.ClassifyAll(t.Context(), corpus)
			require.NoError(t, err)
			fixture.Agree(t, "mplp-format1.json", slices.Concat(all...), 1e-4)
			assert.Empty(t, all[0][1].Evidence)
			erctest.Classifier(t, m)
		})
	}
}

// A counter counts what a model asks of its backend.
type counter struct {
	graph.Backend
	runs, tokens atomic.Int64
}

type counted struct {
	graph.Runner
	*counter
}

func (c *counter) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	r, err := c.Backend.Load(ctx, p, w)
	return counted{r, c}, err
}

func (c counted) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	ids, _ := in["encoder.ids"].(graph.Indices)
	c.runs.Add(1)
	c.tokens.Add(int64(len(ids)))
	return c.Runner.Run(ctx, entry, in)
}

func TestALateTurnCostsWhatAnEarlyOneDoes(t *testing.T) {
	backend := &counter{Backend: cpu.Backend{}}
	m, corpus := sample(t, erc.WithBackend(backend))
	session, turns := erc.NewSession(m), corpus[0].Utterances
	var costs [][2]int64
	for range 4 {
		for _, u := range turns {
			_, err := session.Add(t.Context(), u)
			require.NoError(t, err)
		}
		costs = append(costs, [2]int64{backend.runs.Swap(0), backend.tokens.Swap(0)})
	}
	assert.Equal(t, costs[1], costs[3])
	assert.EqualValues(t, 2*len(turns), costs[3][0], "one pass of each stage for each turn")
}

func TestARebuiltSessionIsExactAndLabelsNoEarlierTurn(t *testing.T) {
	backend := &counter{Backend: cpu.Backend{}}
	m, corpus := sample(t, erc.WithBackend(backend), erc.WithEvidence())
	turns := slices.Repeat(corpus[0].Utterances, 40)[:40]
	want := classify(t, m, turns)
	for earlier, batches := range map[int]int{0: 0, 1: 1, 16: 1, 24: 2, 39: 2} { // of 16, for the last 20
		backend.runs.Store(0)
		got, err := erc.NewSession(m, turns[:earlier]...).Add(t.Context(), turns[earlier])
		require.NoError(t, err)
		assert.Equal(t, want[earlier], got)
		assert.EqualValues(t, batches+2, backend.runs.Load(), "stage 1 for %d turns, and then both stages", earlier)
	}
}

func TestSessionsShareBatchesAndOneFailsAlone(t *testing.T) {
	const sessions = 64
	var queued sync.WaitGroup
	queued.Add(sessions)
	alone, corpus := sample(t)
	var all erc.Corpus
	for _, c := range corpus {
		all.Utterances = append(all.Utterances, c.Utterances...)
	}
	bm25, err := retriever.BM25{}.Index(t.Context(), all)
	require.NoError(t, err)
	backend := &counter{Backend: cpu.Backend{}}
	m, _ := sample(t, erc.WithBackend(backend), erc.WithRetriever(custom(func(ctx context.Context, query erc.Utterance, k int) ([]erc.Hit, error) {
		runtime.Gosched() // so tiny a model would otherwise never let one core's callers queue
		if queued.Wait(); query.Text == "poison" {
			return nil, errors.New("refused")
		}
		return bm25.Search(ctx, query, k)
	})))
	turns := corpus[0].Utterances
	var callers sync.WaitGroup
	var refusal error
	for i := range sessions {
		mine := turns[i%12:][:12]
		want := classify(t, alone, mine)
		callers.Go(func() {
			session := erc.NewSession(m)
			if queued.Done(); i == 7 {
				_, refusal = session.Add(t.Context(), erc.Utterance{Text: "poison"})
			}
			for j, u := range mine {
				p, err := session.Add(t.Context(), u)
				if assert.NoError(t, err) {
					assertSame(t, want[j:j+1], []erc.Prediction{p})
				}
			}
		})
	}
	callers.Wait()
	require.ErrorContains(t, refusal, "retriever mine: refused")
	assert.Less(t, backend.runs.Load(), int64(sessions*12), "alone they would take twice this many runs")
}

func TestAwkwardInput(t *testing.T) {
	m, _ := sample(t)
	long := strings.Repeat("no", 50_000)
	for _, p := range classify(t, m, []erc.Utterance{{}, {Text: "\xff\x00"}, {Speaker: long, Text: long}, {Text: "</s><mask>😀"}}) {
		assert.InDelta(t, 1, p.Scores[0].Probability+p.Scores[1].Probability+p.Scores[2].Probability, 1e-9)
	}
	huge := erc.Utterance{Text: strings.Repeat("x", erc.MaxUtteranceBytes+1)}
	_, err := m.Classify(t.Context(), erc.Conversation{Utterances: []erc.Utterance{huge}})
	require.ErrorIs(t, err, erc.ErrTooLarge)
	_, _, err = m.Step(t.Context(), nil, huge)
	require.ErrorIs(t, err, erc.ErrTooLarge)
	_, _, err = m.Step(t.Context(), "foreign", erc.Utterance{})
	assert.ErrorContains(t, err, "another model")
}

func TestEvidence(t *testing.T) {
	m, _ := sample(t, erc.WithEvidence())
	evidence := classify(t, m, []erc.Utterance{{Speaker: "Kim", Text: "Hmm"}, {Text: "noodles"}})[1].Evidence
	assert.Equal(t, []erc.Evidence{
		{Kind: erc.EarlierTurn, Speaker: "Kim", Text: "Hmm", Weight: 1},
		{Kind: erc.Example, Speaker: "Ben", Text: "Noodles?", Weight: 1},
	}, evidence)
}

// A custom retriever answers with a function.
type custom erc.SearchFunc

func (custom) Name() string { return "mine" }

func (c custom) Index(context.Context, erc.Corpus) (erc.Searcher, error) {
	return erc.SearchFunc(c), nil
}

func TestARetrieversFaultsNameIt(t *testing.T) {
	for want, hits := range map[string][]erc.Hit{
		"it gave index 32 for a corpus of 32": {{Index: 32}},
		"it gave index 1 twice":               {{Index: 1}, {Index: 1}},
		"it gave a score of NaN":              {{Score: math.NaN()}},
		"offline":                             nil,
	} {
		m, corpus := sample(t, erc.WithRetriever(custom(func(_ context.Context, query erc.Utterance, _ int) ([]erc.Hit, error) {
			if assert.Empty(t, query.Label); hits == nil {
				return nil, errors.New("offline")
			}
			return hits, nil
		})))
		_, err := m.Classify(t.Context(), corpus[0])
		assert.ErrorContains(t, err, "retriever mine: "+want)
	}
}

func TestCancellingStopsWithinABatch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	searches := 0
	m, corpus := sample(t, erc.WithRetriever(custom(func(context.Context, erc.Utterance, int) ([]erc.Hit, error) {
		searches++
		cancel()
		return nil, nil
	})))
	_, err := m.Classify(ctx, erc.Conversation{Utterances: slices.Repeat(corpus[0].Utterances, 1000)})
	require.ErrorIs(t, err, context.Canceled)
	require.NoError(t, m.Close())
	assert.LessOrEqual(t, searches, inferenceBatch(nil))
}

func TestConcurrentCallsAndClose(t *testing.T) {
	m, corpus := sample(t)
	want := classify(t, m, corpus[1].Utterances)
	var started, callers sync.WaitGroup
	for range 8 {
		started.Add(1)
		callers.Go(func() {
			once := sync.OnceFunc(started.Done)
			defer once()
			for {
				got, err := m.Classify(t.Context(), corpus[1])
				if err != nil {
					assert.ErrorIs(t, err, erc.ErrClosed)
					return
				}
				assertSame(t, want, got)
				once()
			}
		})
	}
	started.Wait()
	require.NoError(t, m.Close())
	callers.Wait()
}

func TestOpeningABERTScoreModelEncodesNothing(t *testing.T) {
	j, encoder := tinyJob(t), fixture.Copy(t, "tiny-bert")
	j.Settings.BERTScore = true
	require.ErrorContains(t, j.Check(), "retriever.NewBERTScore")
	r, err := retriever.NewBERTScore(t.Context(), encoder, 0)
	require.NoError(t, err)
	j.Retriever = r
	trained(t, j)
	require.NoError(t, os.RemoveAll(encoder))

	backend := &counter{Backend: cpu.Backend{}}
	m := open(t, j.Out, erc.WithBackend(backend), erc.WithEvidence())
	assert.Zero(t, backend.runs.Load())
	evidence := classify(t, m, []erc.Utterance{{Text: "the VAN is here."}})[0].Evidence
	require.Len(t, evidence, 3)
	assert.Equal(t, "The van is here.", evidence[0].Text)
	assert.EqualValues(t, 4, backend.runs.Load(), "the retriever runs on the model's backend")

	other := open(t, j.Out, erc.WithRetriever(retriever.BM25{}), erc.WithEvidence())
	assert.Len(t, classify(t, other, []erc.Utterance{{Text: "noodles"}})[0].Evidence, 1)
}

var calls = flag.Int("calls", 3000, "for TestCallsLeaveMemoryFlat")

func TestCallsLeaveMemoryFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("needs thousands of calls")
	}
	for _, b := range backends.All {
		m, corpus := sample(t, erc.WithBackend(b))
		session, turns, random := erc.NewSession(m), corpus[0].Utterances, rand.New(rand.NewPCG(1, 1))
		after := func(n int) int {
			for range n {
				_, err := session.Add(t.Context(), turns[random.IntN(len(turns))])
				require.NoError(t, err)
			}
			return fixture.Resident(t)
		}
		warm := after(500)
		grown := after(*calls) - warm
		t.Logf("%s: %+d kB over %d calls", b.Name(), grown>>10, *calls)
		assert.Less(t, grown, 4<<20, b.Name())
	}
}
