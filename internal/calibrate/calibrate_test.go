package calibrate_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/calibrate"
)

func confidence(t *testing.T, right, wrong int) float64 {
	t.Helper()
	scores := slices.Repeat([][]float32{{-3, 9}}, right+wrong)
	gold := append(slices.Repeat([]int{1}, right), make([]int, wrong)...)
	p, err := calibrate.Predict([]string{"a", "b"}, scores[0], calibrate.Temperature(scores, gold))
	require.NoError(t, err)
	require.Equal(t, "b", p.Label)
	return p.Confidence
}

func TestConfidenceBecomesAccuracy(t *testing.T) {
	assert.InDelta(t, 0.8, confidence(t, 800, 200), 0.001)
	assert.InDelta(t, 0.8, confidence(t, 3, 0), 0.001, "three right answers are not certainty")
}

func TestPredict(t *testing.T) {
	p, err := calibrate.Predict([]string{"a", "b", "c"}, []float32{0, 1e30, 1e30}, 1)
	require.NoError(t, err)
	assert.Equal(t, "b", p.Label)
	assert.InDelta(t, 0.5, p.Confidence, 0)

	_, err = calibrate.Predict([]string{"a", "b"}, []float32{0, float32(math.NaN())}, 1)
	assert.ErrorIs(t, err, graph.ErrNotFinite)
}
