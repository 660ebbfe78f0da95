package train

import (
	"slices"

	"github.com/erc/erc/backend/graph"
)

// An Optimiser is AdamW with a linear warm-up and then a linear decay to zero.
// Weight decay applies to matrices, and so not to biases and norms.
type Optimiser struct {
	Rate           func(param string) float64 // at its peak
	Warmup         float64                    // as a share of the steps
	Epsilon, Decay float64
	Clip           float64
}

// Update returns the update that follows done steps of total.
func (o Optimiser) Update(p *graph.Program, done, total int) graph.AdamW {
	warmup := int(o.Warmup * float64(total))
	factor := float64(total-done) / float64(total-warmup)
	if done < warmup {
		factor = float64(done) / float64(warmup)
	}
	u := graph.AdamW{Step: done + 1, Beta1: 0.9, Beta2: 0.999, Epsilon: o.Epsilon, Clip: o.Clip}
	for _, param := range p.Params {
		want := graph.Group{Rate: o.Rate(param.Name) * factor}
		if len(param.Shape) > 1 {
			want.Decay = o.Decay
		}
		i := slices.IndexFunc(u.Groups, func(g graph.Group) bool { return g.Rate == want.Rate && g.Decay == want.Decay })
		if i < 0 {
			i, u.Groups = len(u.Groups), append(u.Groups, want)
		}
		u.Groups[i].Params = append(u.Groups[i].Params, param.Name)
	}
	return u
}
