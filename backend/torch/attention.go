//go:build libtorch

package torch

import (
	"fmt"
	"math"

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

// padding returns that of a segments node. Every layer uses the same one.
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
				gather[place] = segments[i] + int32(j)
				scatter = append(scatter, int32(place))
			} else if j > 0 { // a sequence with every key masked would give NaN
				mask[place] = float32(math.Inf(-1))
			}
		}
	}
	pad.gather = p.keepForPass(p.indices(gather))
	pad.scatter = p.keepForPass(p.indices(scatter))
	pad.mask = p.keepForPass(p.floats(mask, pad.count, 1, 1, pad.longest))
	p.paddings[node] = pad
	return pad
}

// splitHeads turns packed rows into [count, heads, longest, width].
func (s *scope) splitHeads(x tensor, pad *padding, heads, width int) tensor {
	grid := s.reshape(s.selectRows(x, pad.gather), pad.count, pad.longest, heads, width)
	return s.permute(grid, 0, 2, 1, 3)
}

// worthPadding is the length up to which padding costs a CPU less than a call for each sequence.
const worthPadding = 16

// attention computes OpAttention and OpRelativeAttention. bias is their optional last argument.
func (p *pass) attention(n graph.Node, q, k, v, bias tensor) tensor {
	querySegments, keySegments := n.Args[3], n.Args[4]
	queries, keys := p.padding(querySegments), p.padding(keySegments)
	if queries.longest == 0 {
		return q
	}
	dropout := 0.0
	if p.training {
		dropout = n.Scalar
	}
	var byKey, byDistance tensor
	if n.Op == graph.OpRelativeAttention {
		byDistance = p.distanceScores(n, bias, keys.longest)
	} else {
		byKey = bias
	}
	if !p.likeGPU {
		// In bf16, a CPU plans a product afresh for every head.
		q = p.toFloat32(q)
		k = p.toFloat32(k)
		v = p.toFloat32(v)
		if byKey == nil && keys.longest > worthPadding {
			return p.attendEach(n, q, k, v, byDistance, p.segments(querySegments), p.segments(keySegments), dropout)
		}
	}

	mask := keys.mask
	if n.Causal {
		mask = p.causalMask(keys.longest) // padding comes last, so no real query sees it
	}
	if byKey != nil {
		mask = p.add(mask, p.permute(p.splitHeads(byKey, keys, n.Heads, 1), 0, 1, 3, 2))
	}
	if byDistance != nil {
		mask = p.add(mask, byDistance)
	}
	width := n.Cols / n.Heads
	kind := typeOf(q)
	mask = p.cast(mask, kind)
	q = p.splitHeads(q, queries, n.Heads, width)
	k = p.splitHeads(p.cast(k, kind), keys, n.Heads, width)
	v = p.splitHeads(p.cast(v, kind), keys, n.Heads, width)
	mixed := p.op(func(out *tensor) {
		libtch.AtgScaledDotProductAttention(out, q, k, v, mask, dropout, 0, 1/math.Sqrt(float64(width)), 0)
	})
	return p.selectRows(p.reshape(p.permute(mixed, 0, 2, 1, 3), -1, n.Cols), queries.scatter)
}

// squareOf returns a square with a row for each query and a column for each key.
func squareOf[T any](length int, value func(distance int) T) []T {
	square := make([]T, 0, length*length)
	for query := range length {
		for key := range length {
			square = append(square, value(key-query))
		}
	}
	return square
}

func (s *scope) causalMask(length int) tensor {
	mask := squareOf(length, func(distance int) float32 {
		if distance > 0 {
			return float32(math.Inf(-1))
		}
		return 0
	})
	return s.floats(mask, length, length)
}

// distanceScores returns what an OpRelativeAttention adds to its scores: [1, heads or 1,
// length, length]. Layers with the same settings use the same tensor.
func (p *pass) distanceScores(n graph.Node, table tensor, length int) tensor {
	key := fmt.Sprint(n.Op, n.Args[3:], n.Window, n.Buckets)
	return p.once(key, func() tensor {
		scores := p.windowMask(n.Window, length)
		if table == nil {
			return scores
		}
		buckets := p.indices(squareOf(length, n.Bucket))
		byHead := p.permute(table, 1, 0)
		biases := p.op(func(out *tensor) { libtch.AtgIndexSelect(out, byHead, 1, buckets) })
		return p.add(p.reshape(biases, 1, n.Heads, length, length), scores)
	})
}

// windowMask is finite, since a spare place may have no real key in its window, and a row of
// nothing but -∞ would give NaN.
func (s *scope) windowMask(window, length int) tensor {
	if window == 0 {
		return s.zeros(1)
	}
	mask := squareOf(length, func(distance int) float32 {
		if distance < -window || distance > window {
			return -1e30
		}
		return 0
	})
	return s.floats(mask, 1, 1, length, length)
}

// rotary sees x as [rows, heads, 2, pairs]. With the angles of the first half negated, the
// rotation is x·cos + flipped·sin, where flipped has the two halves exchanged.
func (p *pass) rotary(n graph.Node, x, positions tensor) tensor {
	pairs := n.Cols / n.Heads / 2
	key := fmt.Sprint(n.Op, n.Args[1:], n.Scalar, pairs)
	angles := p.once(key, func() tensor {
		signs := p.floats([]float32{-1, 1}, 2, 1)
		frequencies := p.mul(signs, p.floats(n.Frequencies(), pairs))
		return p.mul(p.reshape(p.cast(positions, float32Type), -1, 1, 1, 1), frequencies)
	})
	cos := p.once(key+" cos", func() tensor { return p.unary(libtch.AtgCos, angles) })
	sin := p.once(key+" sin", func() tensor { return p.unary(libtch.AtgSin, angles) })
	x = p.reshape(x, -1, n.Heads, 2, pairs)
	flipped := p.op(func(out *tensor) { libtch.AtgFlip(out, x, []int64{2}, 1) })
	return p.reshape(p.add(p.mul(x, cos), p.mul(flipped, sin)), -1, n.Cols)
}
