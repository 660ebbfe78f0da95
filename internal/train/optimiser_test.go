package train

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/erc/erc/backend/graph"
)

func TestAParameterWithNoRateIsLeftOut(t *testing.T) {
	program := &graph.Program{Params: []graph.Param{
		{Name: "vocabulary", Shape: []int{9, 2}},
		{Name: "weight", Shape: []int{2, 2}},
		{Name: "bias", Shape: []int{2}},
	}}
	rates := map[string]float64{"weight": 1, "bias": 1}
	o := Optimiser{Rate: func(name string) float64 { return rates[name] }, Warmup: 0.5, Decay: 0.1, Clip: 1}

	// The warm-up starts from a rate of 0, at which the moments must still be updated.
	for done, rate := range []float64{0, 0.5, 1, 0.5} {
		want := []graph.Group{{Rate: rate, Decay: 0.1, Params: []string{"weight"}}, {Rate: rate, Params: []string{"bias"}}}
		assert.Equal(t, want, o.Update(program, done, 4).Groups)
	}

	clear(rates)
	update := o.Update(program, 1, 4)
	assert.Empty(t, update.Groups)
	assert.Zero(t, commonestRate(update))
}
