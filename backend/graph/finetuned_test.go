package graph_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/erc/erc/backend/graph"
)

// Each generation is trained from the int8 export of the one before.
func TestQuantisingKeepsSmallUpdatesToInt8Weights(t *testing.T) {
	const rows, cols = 256, 384
	random := rand.New(rand.NewPCG(1, 1))
	for _, steps := range []float64{0.1, 0.2, 0.4, 2} { // the size of an update
		values := make([]float32, rows*cols)
		for i := range values {
			values[i] = float32(random.NormFloat64())
		}
		base := graph.Quantise(graph.Matrix(values, cols))
		for generation := range 3 {
			before := base.Widen().Data
			tuned := slices.Clone(before)
			for i := range tuned {
				tuned[i] += float32(steps*random.NormFloat64()) * base.Scales[i/cols]
			}
			base = graph.Quantise(graph.Matrix(tuned, cols))

			var kept, learnt float64
			for i, after := range base.Widen().Data {
				update := float64(tuned[i] - before[i])
				kept += update * float64(after-before[i])
				learnt += update * update
			}
			assert.InDelta(t, 1, kept/learnt, 0.05, "updates of %g steps, generation %d", steps, generation)
		}
	}
}
