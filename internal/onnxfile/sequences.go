package onnxfile

import (
	"math"

	"github.com/erc/erc/backend/graph"
)

// A padding lays packed rows out in a grid of count × longest places.
type padding struct {
	lengths      value // [count]
	longest      value
	steps        value // [longest]: 0, 1, …
	real         value // [count, longest]: whether the place has a row
	rows         value // [count, longest]: its row, or 0
	owner, place value // [rows]: each row's sequence, and its place in that
}

func (l *lowering) pad(segments value) (p padding) {
	offsets := l.cast(segments, int64Type)
	starts := l.op("Slice", offsets, l.list(0), l.list(-1))
	p.lengths = l.op("Sub", l.op("Slice", offsets, l.list(1), l.list(math.MaxInt64)), starts)
	p.longest = l.op("ReduceMax", l.op("Concat", p.lengths, l.list(0), attr("axis", 0)), attr("keepdims", 0))
	p.steps = l.op("Range", l.integer(0), p.longest, l.integer(1))
	p.real = l.op("Less", p.steps, l.unsqueeze(p.lengths, 1))
	p.rows = l.op("Where", p.real, l.op("Add", l.unsqueeze(starts, 1), p.steps), l.integer(0))
	found := l.op("NonZero", p.real)
	p.owner, p.place = l.op("Gather", found, l.integer(0)), l.op("Gather", found, l.integer(1))
	return p
}

const masked = -1e30

// attention sees a packed matrix as a row for each head of each token, so that one
// gather both pads and transposes it.
func (l *lowering) attention(n graph.Node, a []value) value {
	width, count := n.Cols/n.Heads, l.integer(n.Heads)
	queries, keys, heads := l.pad(a[3]), l.pad(a[4]), l.op("Range", l.integer(0), count, l.integer(1))
	split := func(x value, p padding, width int) value { // [count, heads, longest, width]
		return l.op("Gather", l.reshape(x, -1, width), l.op("Add", l.op("Mul", l.unsqueeze(p.rows, 1), count), l.unsqueeze(heads, 1)))
	}
	flip := func(x value) value { return l.op("Transpose", x, attr("perm", []int{0, 1, 3, 2})) }

	seen := l.unsqueeze(keys.real, 1, 2)
	if n.Causal { // padding comes last, so no real query sees it
		seen = l.op("LessOrEqual", keys.steps, l.unsqueeze(keys.steps, 1))
	}
	mask := l.op("Where", seen, l.float(0), l.float(masked))
	if len(a) > 5 {
		mask = l.op("Add", mask, flip(split(a[5], keys, 1)))
	}
	scores := l.op("Mul", l.op("MatMul", split(a[0], queries, width), flip(split(a[1], keys, width))), l.float(1/math.Sqrt(float64(width))))
	mixed := l.op("MatMul", l.op("Softmax", l.op("Add", scores, mask)), split(a[2], keys, width))

	block := l.op("Add", l.op("Mul", l.unsqueeze(queries.owner, 1), count), heads) // [rows, heads]
	back := l.op("Add", l.op("Mul", block, queries.longest), l.unsqueeze(queries.place, 1))
	return l.reshape(l.op("Gather", l.reshape(mixed, -1, width), back), -1, n.Cols)
}

// biLSTM adds a last sequence of one row, since ONNX's LSTM needs something to read.
func (l *lowering) biLSTM(n graph.Node, a []value) value {
	in, hidden := l.nodes[n.Args[0]].Cols, n.Cols/2
	concat := func(axis int, x, y value) value { return l.op("Concat", x, y, attr("axis", axis)) }
	offsets := l.cast(a[1], int64Type)
	p := l.pad(concat(0, offsets, l.op("Add", l.op("Gather", offsets, l.list(-1)), l.integer(1))))
	x := concat(0, a[0], l.op("Expand", l.float(0), l.list(1, int64(in))))

	both := func(param, cols int) value { // [2, 4·hidden, cols], with the gates in ONNX's order i, o, f, g
		one := func(w value) value {
			return l.reshape(l.op("Gather", l.reshape(w, 4, -1), l.list(0, 3, 1, 2)), 1, 4*hidden, cols)
		}
		return concat(0, one(a[2+param]), one(a[6+param]))
	}
	states := l.op("LSTM", l.op("Gather", x, l.op("Transpose", p.rows)),
		both(0, in), both(1, hidden), l.reshape(concat(1, both(2, 1), both(3, 1)), 2, -1),
		l.cast(l.op("Max", p.lengths, l.integer(1)), int32Type),
		attr("hidden_size", hidden), attr("direction", "bidirectional")) // [longest, 2, count, hidden]

	grid := l.reshape(l.op("Transpose", states, attr("perm", []int{2, 0, 1, 3})), -1, n.Cols)
	places := l.op("Add", l.op("Mul", p.owner, p.longest), p.place)
	return l.op("Gather", grid, l.op("Slice", places, l.list(0), l.list(-1)))
}

func (l *lowering) bySegment(n graph.Node, x value, p padding) value {
	// ScatterND would be shorter, but ONNX Runtime's threads race on its repeated rows.
	reduce := func(how string, start float64, x value) value {
		into := l.op("Expand", l.float(start), l.op("Concat", l.op("Shape", p.lengths), l.list(int64(n.Cols)), attr("axis", 0)))
		return l.op("ScatterElements", into, l.op("Expand", l.unsqueeze(p.owner, 1), l.op("Shape", x)), x, attr("reduction", how))
	}
	switch n.Op {
	case graph.OpSegmentSum:
		return reduce("add", 0, x)
	case graph.OpSegmentMax:
		return l.op("Where", l.op("Greater", l.unsqueeze(p.lengths, 1), l.integer(0)), reduce("max", math.Inf(-1), x), l.float(0))
	default:
		powers := l.op("Exp", l.op("Sub", x, l.op("Gather", reduce("max", math.Inf(-1), x), p.owner)))
		return l.op("Div", powers, l.op("Gather", reduce("add", 0, powers), p.owner))
	}
}
