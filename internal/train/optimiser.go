package train

import (
	"slices"

	"github.com/erc/erc/backend/graph"
)

// An Optimiser is AdamW with a linear warm-up and then a linear decay to zero.
// Weight decay applies to matrices, and so not to biases and norms.
type Optimiser struct {
	Rate           func(param string) float64 // at its peak; a parameter whose rate is 0 is left out
	Warmup         float64                    // as a fraction of the steps
	Epsilon, Decay float64
	Clip           float64 // the largest norm of the gradient
}

// Update returns the update to apply after done of total steps. Parameters with the same
// rate and weight decay form a group.
func (o Optimiser) Update(p *graph.Program, done, total int) graph.AdamW {
	update := graph.AdamW{Step: done + 1, Beta1: 0.9, Beta2: 0.999, Epsilon: o.Epsilon, Clip: o.Clip}
	factor := o.schedule(done, total)
	for _, param := range p.Params {
		peak := o.Rate(param.Name)
		if peak == 0 {
			continue
		}
		group := graph.Group{Rate: peak * factor}
		if len(param.Shape) > 1 {
			group.Decay = o.Decay
		}
		i := slices.IndexFunc(update.Groups, func(g graph.Group) bool {
			return g.Rate == group.Rate && g.Decay == group.Decay
		})
		if i < 0 {
			i = len(update.Groups)
			update.Groups = append(update.Groups, group)
		}
		update.Groups[i].Params = append(update.Groups[i].Params, param.Name)
	}
	if len(update.Groups) == 0 {
		update.Clip = 0 // there is no gradient to take the norm of
	}
	return update
}

// schedule returns the fraction of the peak rate to use after done of total steps.
func (o Optimiser) schedule(done, total int) float64 {
	warmup := int(o.Warmup * float64(total))
	if done < warmup {
		return float64(done) / float64(warmup)
	}
	return float64(total-done) / float64(total-warmup)
}
