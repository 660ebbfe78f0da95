package compact

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
)

func Example() {
	ctx := context.Background()
	m, _ := Open(ctx, "../testdata/models/compact-format1")
	defer m.Close()
	p, _ := erc.NewSession(m).Add(ctx, erc.Utterance{Speaker: "Ana", Text: "The van is here."})
	fmt.Println(len(p.Scores), "labels")
	// Output: 3 labels
}

func open(t *testing.T, dir string, options ...erc.Option) *Model {
	t.Helper()
	m, err := Open(t.Context(), dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

func corpus(t *testing.T) []erc.Conversation {
	t.Helper()
	conversations, err := dataset.Read(fixture.Path("parity", "conversations.jsonl"), dataset.Options{})
	require.NoError(t, err)
	return conversations
}

// The expected probabilities are PyTorch's for the same folder, from oracle/compact.py.
func TestFormat1OpensAndAgreesWithPyTorchOnEveryBackend(t *testing.T) {
	for _, b := range backends.All {
		t.Run(b.Name(), func(t *testing.T) {
			m := open(t, fixture.Path("models", "compact-format1"), erc.WithBackend(b))
			all, err := m.ClassifyAll(t.Context(), corpus(t))
			require.NoError(t, err)
			fixture.Agree(t, "compact-format1.json", slices.Concat(all...), 1e-4)
			erctest.Classifier(t, m)
		})
	}
}

func TestOnlyWhetherSpeakersAreTheSameCounts(t *testing.T) {
	m := open(t, fixture.Path("models", "compact-format1"), erc.WithEvidence())
	last := func(speakers ...string) erc.Prediction {
		c := erc.Conversation{Utterances: slices.Clone(corpus(t)[0].Utterances[:len(speakers)])}
		for i, name := range speakers {
			c.Utterances[i].Speaker = name
		}
		all, err := m.Classify(t.Context(), c)
		require.NoError(t, err)
		return all[len(all)-1]
	}
	want := last("Ana", "Ben", "Ana")
	assert.Equal(t, want.Scores, last("", "Ana", " ").Scores)
	assert.NotEqual(t, want.Scores, last("Ana", "Ben", "Ben").Scores)
	require.Len(t, want.Evidence, 2)
	assert.Equal(t, "Ana: The van is here.", want.Evidence[0].Speaker+": "+want.Evidence[0].Text)
	assert.InDelta(t, 1, want.Evidence[0].Weight+want.Evidence[1].Weight, 1e-6)
}

func TestAnUnknownComputationIsRefused(t *testing.T) {
	for _, details := range []string{`{"normalisation": 99}`, `{"head": "mixture"}`, `{"pooling": "max"}`} {
		_, err := readComputation(erc.Info{Computation: erc.Computation{Version: 1, Details: []byte(details)}})
		assert.ErrorIs(t, err, erc.ErrTooNew, details)
	}
}
