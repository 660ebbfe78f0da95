//go:build libtorch

package torch

import (
	"math"
	"slices"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// A padding moves packed rows to and from a grid of count × longest places.
type padding struct {
	count, longest int
	gather         tensor // the row for each place; a spare place repeats row 0
	scatter        tensor // the place of each row
	mask           tensor // [count, 1, 1, longest]: 0, or -∞ at a spare place
}

func (p *pass) padding(node int) *padding {
	if pad, ok := p.paddings[node]; ok {
		return pad
	}
	segments := p.segments(node)
	pad := &padding{count: segments.Count()}
	for i := range pad.count {
		pad.longest = max(pad.longest, segments.Len(i))
	}
	var scatter []int32
	gather := make([]int32, pad.count*pad.longest)
	mask := make([]float32, len(gather))
	for i := range pad.count {
		for j := range pad.longest {
			place := i*pad.longest + j
			if j < segments.Len(i) {
				gather[place], scatter = segments[i]+int32(j), append(scatter, int32(place))
			} else if j > 0 { // a sequence with every key masked would give NaN
				mask[place] = float32(math.Inf(-1))
			}
		}
	}
	pad.gather, pad.scatter = p.keep(p.indices(gather)), p.keep(p.indices(scatter))
	pad.mask = p.keep(p.floats(mask, pad.count, 1, 1, pad.longest))
	p.paddings[node] = pad
	return pad
}

// heads turns packed rows into [count, heads, longest, width].
func (s *scope) heads(x tensor, pad *padding, heads, width int) tensor {
	return s.permute(s.reshape(s.selectRows(x, pad.gather), pad.count, pad.longest, heads, width), 0, 2, 1, 3)
}

// worthPadding is the length up to which padding costs a CPU less than a call for each sequence.
const worthPadding = 16

func (p *pass) attention(n graph.Node, q, k, v, bias tensor) tensor {
	queries, keys := p.padding(n.Args[3]), p.padding(n.Args[4])
	if queries.longest == 0 {
		return q
	}
	dropout := 0.0
	if p.training {
		dropout = n.Scalar
	}
	if !p.gpuWays {
		q, k, v = p.widen(q), p.widen(k), p.widen(v) // in bf16, a CPU plans a product afresh for every head
		if bias == nil && keys.longest > worthPadding {
			return p.attendEach(n, q, k, v, p.segments(n.Args[3]), p.segments(n.Args[4]), dropout)
		}
	}
	mask := keys.mask
	if n.Causal {
		mask = p.causalMask(keys.longest) // padding comes last, so no real query sees it
	}
	if bias != nil {
		mask = p.binary(libtch.AtgAdd, mask, p.permute(p.heads(bias, keys, n.Heads, 1), 0, 1, 3, 2))
	}
	width, kind := n.Cols/n.Heads, typeOf(q)
	k, v, mask = p.cast(k, kind), p.cast(v, kind), p.cast(mask, kind)
	q, k, v = p.heads(q, queries, n.Heads, width), p.heads(k, keys, n.Heads, width), p.heads(v, keys, n.Heads, width)
	mixed := p.op(func(out *tensor) {
		libtch.AtgScaledDotProductAttention(out, q, k, v, mask, dropout, 0, 1/math.Sqrt(float64(width)), 0)
	})
	return p.selectRows(p.reshape(p.permute(mixed, 0, 2, 1, 3), -1, n.Cols), queries.scatter)
}

func (s *scope) causalMask(n int) tensor {
	mask := make([]float32, n*n)
	for i := range mask {
		if i%n > i/n {
			mask[i] = float32(math.Inf(-1))
		}
	}
	return s.floats(mask, n, n)
}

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
			scatter[row], gather = int32(len(gather)), append(gather, row)
		}
		active = slices.DeleteFunc(active, func(i int) bool { return segments.Len(i) == step+1 })
	}

	steps, batchSizes := p.selectRows(x, p.indices(gather)), onHost(p.scope, sizes, int64Type, len(sizes))
	states := p.op(func(out *tensor) {
		var results [3]tensor // the states, the last states, the last cells
		libtch.AtgLstmData(&results[0], steps, batchSizes, []tensor{start, start}, 2, weights, len(weights), 1, 1, 0, flag(p.training), 1)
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
	owner, zeros := s.indices(owners), s.zeros(segments.Count(), n.Cols)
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
