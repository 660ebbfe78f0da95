//go:build libtorch

package mplp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/internal/fixture"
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
	m, _ := Open(ctx, out, erc.WithBackend(job.Backend))
	defer m.Close()
	fmt.Println(m.Labels())
	// Output: [anger neutral]
}

func open(t *testing.T, dir string, options ...erc.Option) *Model {
	t.Helper()
	m, err := Open(t.Context(), dir, append(options, erc.WithBackend(torch.Backend{Threads: 1}))...)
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

func probabilities(p erc.Prediction) map[string]float64 {
	byLabel := map[string]float64{}
	for _, s := range p.Scores {
		byLabel[s.Label] = s.Probability
	}
	return byLabel
}

func assertSame(t *testing.T, want, got []erc.Prediction) {
	t.Helper()
	if assert.Len(t, got, len(want)) {
		for i := range want {
			assert.InDeltaMapValues(t, probabilities(want[i]), probabilities(got[i]), 1e-4, "turn %d", i)
		}
	}
}

// The expected probabilities are PyTorch's for the same folder, from oracle/vectors.py.
func TestFormat1OpensAndAgreesWithPyTorch(t *testing.T) {
	m, corpus := sample(t)
	all, err := m.ClassifyAll(t.Context(), corpus)
	require.NoError(t, err)
	want := fixture.JSON[[]map[string]float64](t, fixture.Path("vectors", "mplp-format1.json"))
	got := slices.Concat(all...)
	require.Len(t, got, len(want))
	for i, p := range got {
		assert.InDeltaMapValues(t, want[i], probabilities(p), 1e-4)
		assert.Empty(t, p.Evidence)
	}
}

func TestAPredictionIgnoresLaterTurnsLabelsAndItsBatch(t *testing.T) {
	m, corpus := sample(t)
	turns := slices.Concat(corpus[0].Utterances, corpus[1].Utterances, corpus[0].Utterances)
	want := classify(t, m, turns)
	for _, n := range []int{0, 1, 7, 33} {
		assertSame(t, want[:n], classify(t, m, turns[:n]))
	}

	relabelled := slices.Clone(turns)
	for i := range relabelled {
		relabelled[i].Label = "anger"
	}
	assert.Equal(t, want, classify(t, m, relabelled))

	all, err := m.ClassifyAll(t.Context(), []erc.Conversation{corpus[1], {}, {Utterances: turns}, corpus[2]})
	require.NoError(t, err)
	assertSame(t, want, all[2])

	assert.NotEqual(t, want[2].Confidence, classify(t, m, turns[2:3])[0].Confidence, "earlier turns do matter")
}

func TestASessionAgreesWithClassify(t *testing.T) {
	m, corpus := sample(t)
	turns := slices.Repeat(corpus[0].Utterances, 2)
	want := classify(t, m, turns)
	for _, start := range []int{0, 40} {
		session := erc.NewSession(m, turns[:start]...)
		var got []erc.Prediction
		for _, u := range turns[start:] {
			p, err := session.Add(t.Context(), u)
			require.NoError(t, err)
			got = append(got, p)
		}
		assertSame(t, want[start:], got)
	}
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
	assert.LessOrEqual(t, searches, inferenceBatch)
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

func TestOpenNeedsABackend(t *testing.T) {
	_, err := erc.Open(t.Context(), fixture.Path("models", "mplp-format1"))
	assert.ErrorContains(t, err, "erc.WithBackend")
}
