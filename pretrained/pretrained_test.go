package pretrained_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/pretrained"
)

func Example() {
	ctx := context.Background()
	m, err := pretrained.Open(ctx)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer m.Close()

	chat := erc.NewSession(m)
	p, _ := chat.Add(ctx, erc.Utterance{Speaker: "Ana", Text: "You lost my parcel again!"})
	fmt.Println(p.Label)
	// Output: anger
}

func open(t *testing.T, options ...erc.Option) *erc.Model {
	t.Helper()
	m, err := pretrained.Open(t.Context(), options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

func evaluate(t *testing.T, m *erc.Model, conversations []erc.Conversation) *metrics.Evaluation {
	t.Helper()
	e, err := metrics.Evaluate(t.Context(), m, conversations, metrics.Options{})
	require.NoError(t, err)
	return e
}

func TestSizeAndLabels(t *testing.T) {
	entries, err := fs.ReadDir(pretrained.Files(), ".")
	require.NoError(t, err)
	var size int64
	for _, e := range entries {
		info, err := e.Info()
		require.NoError(t, err)
		size += info.Size()
	}
	assert.Less(t, size, int64(45e6))
	assert.Equal(t, []string{"anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise"}, open(t).Labels())
}

func TestConformance(t *testing.T) {
	if testing.Short() {
		t.Skip("runs a real encoder a thousand times on each backend")
	}
	for _, b := range backends.All {
		erctest.ClassifierWithin(t, open(t, erc.WithBackend(b)), map[string]float64{"cpu": 0, "onnx": 2e-2, "torch": 1e-4}[b.Name()])
	}
}

func TestALongMessageIsReadToItsEnd(t *testing.T) {
	m, facts := open(t), strings.Repeat("Deliveries come between nine and five on weekdays. The depot is next to the station. ", 12)
	for text, want := range map[string]string{
		facts + facts: "neutral",
		facts + facts + "I am absolutely furious about this!":          "anger",
		facts + "I am heartbroken, and I cannot stop crying. " + facts: "sadness",
	} {
		p, err := erc.NewSession(m).Add(t.Context(), erc.Utterance{Text: text})
		require.NoError(t, err)
		assert.Equal(t, want, p.Label)
	}
}
