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

// pad returns the indices and the mask that map between the packed rows of segments and a grid in
// which every sequence is padded to the longest.
func (l *lowering) pad(segments value) (p padding) {
	offsets := l.cast(segments, int64Type)
	starts := l.op("Slice", offsets, l.list(0), l.list(-1))
	ends := l.op("Slice", offsets, l.list(1), l.list(math.MaxInt64))
	p.lengths = l.op("Sub", ends, starts)
	p.longest = l.op("ReduceMax", l.concat(0, p.lengths, l.list(0)), attr("keepdims", 0)) // 0 if there is no sequence
	p.steps = l.op("Range", l.integer(0), p.longest, l.integer(1))
	p.real = l.op("Less", p.steps, l.unsqueeze(p.lengths, 1))
	p.rows = l.op("Where", p.real, l.op("Add", l.unsqueeze(starts, 1), p.steps), l.integer(0))
	found := l.op("NonZero", p.real)
	p.owner = l.op("Gather", found, l.integer(0))
	p.place = l.op("Gather", found, l.integer(1))
	return p
}

// biLSTM pads the packed rows into a grid, runs ONNX's LSTM over that, and packs the result.
func (l *lowering) biLSTM(n graph.Node, a []value) value {
	in := l.nodes[n.Args[0]].Cols
	hidden := n.Cols / 2

	// ONNX's LSTM cannot read an empty input, so a sequence of one row of zeros is added at the end.
	offsets := l.cast(a[1], int64Type)
	newEnd := l.op("Add", l.op("Gather", offsets, l.list(-1)), l.integer(1))
	p := l.pad(l.concat(0, offsets, newEnd))
	x := l.concat(0, a[0], l.op("Expand", l.float(0), l.list(1, int64(in))))

	const inputWeight, hiddenWeight, inputBias, hiddenBias = 0, 1, 2, 3
	forward, backward := a[2:6], a[6:10]
	bothDirections := func(param, cols int) value { // [2, 4·hidden, cols]
		return l.concat(0, l.reorderGates(forward[param], hidden, cols), l.reorderGates(backward[param], hidden, cols))
	}
	steps := l.op("Gather", x, l.op("Transpose", p.rows)) // [longest, count, in]
	inputWeights := bothDirections(inputWeight, in)
	hiddenWeights := bothDirections(hiddenWeight, hidden)
	biases := l.reshape(l.concat(1, bothDirections(inputBias, 1), bothDirections(hiddenBias, 1)), 2, -1)
	lengths := l.cast(l.op("Max", p.lengths, l.integer(1)), int32Type)
	states := l.op("LSTM", steps, inputWeights, hiddenWeights, biases, lengths,
		attr("hidden_size", hidden), attr("direction", "bidirectional")) // [longest, 2, count, hidden]

	// Each packed row takes the two states at its place in the grid.
	grid := l.reshape(l.transpose(states, 2, 0, 1, 3), -1, n.Cols)
	places := l.op("Add", l.op("Mul", p.owner, p.longest), p.place)
	withoutAddedRow := l.op("Slice", places, l.list(0), l.list(-1))
	return l.op("Gather", grid, withoutAddedRow)
}

// reorderGates returns an LSTM weight or bias as [1, 4·hidden, cols], with its gates moved from
// PyTorch's order i, f, g, o to ONNX's i, o, f, g.
func (l *lowering) reorderGates(w value, hidden, cols int) value {
	gates := l.op("Gather", l.reshape(w, 4, -1), l.list(0, 3, 1, 2))
	return l.reshape(gates, 1, 4*hidden, cols)
}

// bySegment lowers OpSegmentSum, OpSegmentMax and OpSegmentSoftmax, by scattering each row of x
// into its sequence's row with a sum or a maximum.
func (l *lowering) bySegment(n graph.Node, x value, p padding) value {
	// ScatterND would be shorter, but ONNX Runtime's threads race on its repeated rows.
	reduce := func(how string, start float64, x value) value {
		shape := l.concat(0, l.op("Shape", p.lengths), l.list(int64(n.Cols)))
		into := l.op("Expand", l.float(start), shape)
		owners := l.op("Expand", l.unsqueeze(p.owner, 1), l.op("Shape", x))
		return l.op("ScatterElements", into, owners, x, attr("reduction", how))
	}
	switch n.Op {
	case graph.OpSegmentSum:
		return reduce("add", 0, x)
	case graph.OpSegmentMax:
		hasRows := l.op("Greater", l.unsqueeze(p.lengths, 1), l.integer(0))
		return l.op("Where", hasRows, reduce("max", math.Inf(-1), x), l.float(0))
	default:
		highest := l.op("Gather", reduce("max", math.Inf(-1), x), p.owner)
		powers := l.op("Exp", l.op("Sub", x, highest))
		totals := l.op("Gather", reduce("add", 0, powers), p.owner)
		return l.op("Div", powers, totals)
	}
}
