//go:build libtorch

package torch

import (
	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// readInBF16 returns the parameters that linear layers read in bf16. A layer of few outputs,
// such as one that gives the logits, gains nothing by it and stays in float32.
func readInBF16(p *graph.Program) map[string]bool {
	names := map[string]bool{}
	for _, e := range p.Entries {
		for _, n := range e.Nodes {
			if n.Op != graph.OpLinear || n.Cols < 16 {
				continue
			}
			for _, arg := range n.Args[1:] {
				names[e.Nodes[arg].Name] = true
			}
		}
	}
	return names
}

// takesBF16 lists the operations that take bf16 as it comes. The rest get float32, so sums
// over rows, norms and losses keep their precision.
var takesBF16 = map[graph.Op]bool{
	graph.OpLinear:            true,
	graph.OpGELU:              true,
	graph.OpDropout:           true,
	graph.OpAttention:         true,
	graph.OpRelativeAttention: true,
	graph.OpAdd:               true,
}

func typeOf(t tensor) int32 { return libtch.AtScalarType(t) }

// cast returns t itself if it has the type already.
func (s *scope) cast(t tensor, kind int32) tensor {
	if t == nil || typeOf(t) == kind {
		return t
	}
	return s.op(func(out *tensor) { libtch.AtgTotype(out, t, kind) })
}

// toFloat32 converts bf16, and leaves anything else as it is.
func (s *scope) toFloat32(t tensor) tensor {
	if t == nil || typeOf(t) != bf16Type {
		return t
	}
	return s.cast(t, float32Type)
}

// refreshBF16 updates the copies in bf16, and must follow any change to the weights.
func (s *scope) refreshBF16(params ...*param) {
	var copies, weights []tensor
	for _, p := range params {
		if p.bf16 != nil {
			copies = append(copies, p.bf16)
			weights = append(weights, p.slot[graph.Weight])
		}
	}
	if copies != nil {
		s.copyAll(copies, weights)
	}
}
