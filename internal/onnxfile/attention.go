package onnxfile

import (
	"math"

	"github.com/erc/erc/backend/graph"
)

// attention lowers OpAttention and OpRelativeAttention. It pads the packed sequences to one
// length, attends with the padding masked, and packs the result again. a holds the node's
// arguments.
func (l *lowering) attention(n graph.Node, a []value) value {
	width := n.Cols / n.Heads
	queries, keys := l.pad(a[3]), l.pad(a[4])
	q := l.splitHeads(a[0], queries, n.Heads, width)
	k := l.splitHeads(a[1], keys, n.Heads, width)
	v := l.splitHeads(a[2], keys, n.Heads, width)

	scores := l.op("MatMul", q, l.transpose(k, 0, 1, 3, 2))
	scores = l.op("Mul", scores, l.float(1/math.Sqrt(float64(width))))
	mask := l.attentionMask(n, keys)
	if len(a) > 5 {
		mask = l.op("Add", mask, l.attentionBias(n, a[5], keys))
	}
	weights := l.op("Softmax", l.op("Add", scores, mask))
	return l.joinHeads(l.op("MatMul", weights, v), queries, n.Heads, width)
}

// splitHeads turns packed rows into [count, heads, longest, width]. It sees x as a row for
// each head of each token, so that one gather both pads and transposes it.
func (l *lowering) splitHeads(x value, p padding, heads, width int) value {
	firstHeads := l.op("Mul", l.unsqueeze(p.rows, 1), l.integer(heads))
	rows := l.op("Add", firstHeads, l.unsqueeze(l.upTo(heads), 1))
	return l.op("Gather", l.reshape(x, -1, width), rows)
}

// joinHeads undoes splitHeads.
func (l *lowering) joinHeads(x value, p padding, heads, width int) value {
	firstBlocks := l.op("Mul", l.unsqueeze(p.owner, 1), l.integer(heads))
	blocks := l.op("Add", firstBlocks, l.upTo(heads)) // [rows, heads]
	rows := l.op("Add", l.op("Mul", blocks, p.longest), l.unsqueeze(p.place, 1))
	return l.reshape(l.op("Gather", l.reshape(x, -1, width), rows), -1, heads*width)
}

// upTo returns 0, 1, … n-1.
func (l *lowering) upTo(n int) value { return l.op("Range", l.integer(0), l.integer(n), l.integer(1)) }

// attentionMask returns what to add to the scores to hide keys: 0 where a query may see a key, and
// a huge negative number elsewhere.
func (l *lowering) attentionMask(n graph.Node, keys padding) value {
	const masked = -1e30
	var seen value
	switch {
	case n.Causal: // padding comes last, so no real query sees it
		seen = l.op("LessOrEqual", keys.steps, l.unsqueeze(keys.steps, 1))
	case n.Window > 0:
		near := l.op("LessOrEqual", l.op("Abs", l.distances(keys)), l.integer(n.Window))
		seen = l.op("And", l.unsqueeze(keys.real, 1, 2), near)
	default:
		seen = l.unsqueeze(keys.real, 1, 2)
	}
	return l.op("Where", seen, l.float(0), l.float(masked))
}

// distances returns how far each key comes after each query: [longest, longest].
func (l *lowering) distances(p padding) value { return l.op("Sub", p.steps, l.unsqueeze(p.steps, 1)) }

// attentionBias returns bias in a shape that can be added to the scores. bias has a row for each
// key or, in relative attention, for each bucket of distances.
func (l *lowering) attentionBias(n graph.Node, bias value, keys padding) value {
	if n.Op == graph.OpAttention {
		return l.transpose(l.splitHeads(bias, keys, n.Heads, 1), 0, 1, 3, 2) // [count, heads, 1, longest]
	}
	var buckets []int64
	for _, bucket := range n.Buckets {
		buckets = append(buckets, int64(bucket))
	}
	furthest := len(buckets) / 2
	places := l.op("Add", l.distances(keys), l.integer(furthest))
	places = l.op("Clip", places, l.integer(0), l.integer(2*furthest))
	rows := l.op("Gather", l.list(buckets...), places)
	return l.op("Gather", l.op("Transpose", bias), rows, attr("axis", 1)) // [heads, longest, longest]
}

// rotary lowers OpRotary, the rotary position embedding. It views x as [rows, heads, 2, pairs].
// With the angles of the first half negated, the rotation is x·cos + flipped·sin, where flipped
// has the two halves exchanged.
func (l *lowering) rotary(n graph.Node, x, positions value) value {
	frequencies := n.Frequencies()
	pairs := len(frequencies)
	signs := constant[float32](l, float32Type, []int{2, 1}, -1, 1)
	signed := l.op("Mul", signs, constant(l, float32Type, []int{pairs}, frequencies...))
	angles := l.op("Mul", l.unsqueeze(l.cast(positions, float32Type), 1, 2, 3), signed)

	x = l.reshape(x, -1, n.Heads, 2, pairs)
	flipped := l.op("Gather", x, l.list(1, 0), attr("axis", 2))
	turned := l.op("Add", l.op("Mul", x, l.op("Cos", angles)), l.op("Mul", flipped, l.op("Sin", angles)))
	return l.reshape(turned, -1, n.Cols)
}
