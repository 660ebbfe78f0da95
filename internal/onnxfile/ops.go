package onnxfile

import "github.com/erc/erc/backend/graph"

// node returns an empty value for an operation that it does not know.
func (l *lowering) node(n graph.Node) value {
	switch {
	case n.Op == graph.OpSelect && l.isInt8(n.Args[0]):
		values, scales := l.stored(l.nodes[n.Args[0]].Name)
		return l.widen(l.op("Gather", values, l.arg(n.Args[1])), l.op("Gather", scales, l.arg(n.Args[1])), n.Cols)
	case n.Op == graph.OpLinear && l.isInt8(n.Args[1]):
		return l.linearInt8(n)
	}
	a := make([]value, len(n.Args))
	var all []any
	for i, arg := range n.Args {
		a[i] = l.arg(arg)
		all = append(all, a[i])
	}
	switch n.Op {
	case graph.OpSelect:
		return l.op("Gather", all...)
	case graph.OpJoin:
		return l.op("Concat", append(all, attr("axis", 0))...)
	case graph.OpLinear, graph.OpMatMul:
		return l.op("Gemm", append(all, attr("transB", 1))...)
	case graph.OpAdd:
		return l.op("Add", all...)
	case graph.OpMul:
		return l.op("Mul", all...)
	case graph.OpScale:
		return l.op("Mul", a[0], l.float(n.Scalar))
	case graph.OpGELU:
		return l.op("Gelu", a[0])
	case graph.OpLayerNorm:
		return l.op("LayerNormalization", append(all, attr("epsilon", n.Scalar))...)
	case graph.OpL2Norm:
		return l.op("Div", a[0], l.op("Max", l.op("ReduceL2", a[0], l.list(1)), l.float(n.Scalar)))
	case graph.OpDropout:
		return a[0]
	case graph.OpCrossEntropy:
		return l.crossEntropy(a[0], a[1], a[2], l.nodes[n.Args[1]].Op == graph.OpIndices)
	case graph.OpAttention:
		return l.attention(n, a)
	case graph.OpBiLSTM:
		return l.biLSTM(n, a)
	case graph.OpSegmentSoftmax, graph.OpSegmentSum, graph.OpSegmentMax:
		return l.bySegment(n, a[0], l.pad(a[1]))
	}
	return ""
}

func (l *lowering) crossEntropy(logits, targets, weights value, classes bool) value {
	logs := l.op("LogSoftmax", logits)
	if classes {
		logs = l.op("GatherElements", logs, l.unsqueeze(targets, 1), attr("axis", 1))
	} else {
		logs = l.op("Mul", logs, targets)
	}
	return l.op("Neg", l.op("ReduceSum", l.op("Mul", logs, weights), l.list(0, 1)))
}
