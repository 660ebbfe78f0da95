package onnxfile

import "github.com/erc/erc/backend/graph"

// mix applies [graph.Mix] to each row of x, by multiplying each block by the Hadamard matrix.
func (l *lowering) mix(x value, cols int) value {
	const n = graph.MixBlock
	if cols%n != 0 {
		return x
	}
	matrix := make([]float32, n*n)
	for i := range n {
		matrix[i*n+i] = 1
	}
	graph.Mix(matrix) // mixing the identity gives the matrix that mixes
	hadamard := constant(l, float32Type, []int{n, n}, matrix...)
	mixed := l.op("MatMul", l.reshape(x, -1, n), hadamard)
	return l.reshape(mixed, -1, cols)
}

// widen converts int8 rows to float32, as [graph.Tensor.Widen] does: it scales and unmixes them.
func (l *lowering) widen(values, scales value, cols int) value {
	return l.mix(l.op("Mul", l.cast(values, float32Type), l.unsqueeze(scales, 1)), cols)
}

// selectInt8 lowers OpSelect on an int8 table, widening only the selected rows to float32.
func (l *lowering) selectInt8(n graph.Node) value {
	values, scales := l.stored(n.Args[0])
	indices := l.arg(n.Args[1])
	return l.widen(l.op("Gather", values, indices), l.op("Gather", scales, indices), n.Cols)
}

// linearInt8 lowers OpLinear with an int8 weight: it mixes and quantises the input, and multiplies
// in integers. Each input row has its own scale, so that no row's result depends on another.
func (l *lowering) linearInt8(n graph.Node) value {
	x := l.mix(l.arg(n.Args[0]), l.nodes[n.Args[0]].Cols)
	zero := constant(l, uint8Type, nil, int8(-128)) // the byte 128
	highest := l.op("ReduceMax", l.op("Abs", x), l.list(1), attr("keepdims", 0))
	scales := l.op("Max", l.op("Div", highest, l.float(127)), l.float(0x1p-120))
	bytes := l.op("QuantizeLinear", x, scales, l.op("Expand", zero, l.op("Shape", scales)), attr("axis", 0))

	weights, columnScales := l.stored(n.Args[1])
	y := l.opIn(microsoft, "MatMulIntegerToFloat", bytes, l.op("Transpose", weights), l.float(1), columnScales, zero)
	y = l.op("Mul", y, l.unsqueeze(scales, 1))
	if len(n.Args) > 2 {
		y = l.op("Add", y, l.arg(n.Args[2]))
	}
	return y
}
