//go:build libtorch

package torch

import (
	"slices"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// biLSTM reorders the rows as libtorch packs them: step by step, and within a step
// the longest sequence first.
func (p *pass) biLSTM(x tensor, segments graph.Segments, weights []tensor, cols int) tensor {
	var active []int
	for i := range segments.Count() {
		if segments.Len(i) > 0 {
			active = append(active, i)
		}
	}
	if len(active) == 0 {
		return p.zeros(0, cols)
	}
	slices.SortStableFunc(active, func(a, b int) int { return segments.Len(b) - segments.Len(a) })
	start := p.zeros(2, len(active), cols/2)

	var sizes []int64
	var gather []int32
	scatter := make([]int32, segments[segments.Count()])
	for step := 0; len(active) > 0; step++ {
		sizes = append(sizes, int64(len(active)))
		for _, i := range active {
			row := segments[i] + int32(step)
			scatter[row] = int32(len(gather))
			gather = append(gather, row)
		}
		active = slices.DeleteFunc(active, func(i int) bool { return segments.Len(i) == step+1 })
	}

	steps := p.selectRows(x, p.indices(gather))
	batchSizes := onHost(p.scope, sizes, int64Type, len(sizes))
	states := p.op(func(out *tensor) {
		var results [3]tensor // the states, the last states, the last cells
		const hasBiases, layers, dropout, bidirectional = 1, 1, 0, 1
		libtch.AtgLstmData(&results[0], steps, batchSizes, []tensor{start, start}, 2, weights, len(weights),
			hasBiases, layers, dropout, flag(p.training), bidirectional)
		free(results[1:]...)
		*out = results[0]
	})
	return p.selectRows(states, p.indices(scatter))
}

func (s *scope) bySegment(n graph.Node, x tensor, segments graph.Segments) tensor {
	var owners []int32
	for i := range segments.Count() {
		owners = append(owners, slices.Repeat([]int32{int32(i)}, segments.Len(i))...)
	}
	owner := s.indices(owners) // of each row
	zeros := s.zeros(segments.Count(), n.Cols)
	sum := func(x tensor) tensor {
		return s.op(func(out *tensor) { libtch.AtgIndexAdd(out, zeros, 0, owner, x) })
	}
	switch n.Op {
	case graph.OpSegmentSum:
		return sum(x)
	case graph.OpSegmentMax:
		return s.maxInto(zeros, owner, x)
	default:
		highest := s.maxInto(zeros, owner, s.unary(libtch.AtgDetach, x))
		powers := s.unary(libtch.AtgExp, s.binary(libtch.AtgSub, x, s.selectRows(highest, owner)))
		return s.binary(libtch.AtgDiv, powers, s.selectRows(sum(powers), owner))
	}
}
