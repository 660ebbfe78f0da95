package onnxfile

import "github.com/erc/erc/backend/graph"

// node adds the ONNX nodes that compute n and returns their result, or "" for an unknown
// operation.
func (l *lowering) node(n graph.Node) value {
	switch {
	case n.Op == graph.OpSelect && l.encoding(n.Args[0]) == graph.Int8:
		return l.selectInt8(n)
	case n.Op == graph.OpLinear && l.encoding(n.Args[1]) == graph.Int8:
		return l.linearInt8(n)
	}
	a := make([]value, len(n.Args))
	var all []any // the same, for passing on whole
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
	case graph.OpReLU:
		return l.op("Relu", a[0])
	case graph.OpTanh:
		return l.op("Tanh", a[0])
	case graph.OpRotary:
		return l.rotary(n, a[0], a[1])
	case graph.OpLayerNorm:
		return l.op("LayerNormalization", append(all, attr("epsilon", n.Scalar))...)
	case graph.OpL2Norm:
		lengths := l.op("ReduceL2", a[0], l.list(1))
		return l.op("Div", a[0], l.op("Max", lengths, l.float(n.Scalar)))
	case graph.OpDropout:
		return a[0]
	case graph.OpCrossEntropy:
		return l.crossEntropy(a[0], a[1], a[2], l.nodes[n.Args[1]].Op == graph.OpIndices)
	case graph.OpAttention, graph.OpRelativeAttention:
		return l.attention(n, a)
	case graph.OpBiLSTM:
		return l.biLSTM(n, a)
	case graph.OpSegmentSoftmax, graph.OpSegmentSum, graph.OpSegmentMax:
		return l.bySegment(n, a[0], l.pad(a[1]))
	}
	return ""
}

// crossEntropy lowers OpCrossEntropy. If classes is set, targets are class indices; otherwise they
// are rows of probabilities.
func (l *lowering) crossEntropy(logits, targets, weights value, classes bool) value {
	logs := l.op("LogSoftmax", logits)
	if classes {
		logs = l.op("GatherElements", logs, l.unsqueeze(targets, 1), attr("axis", 1))
	} else {
		logs = l.op("Mul", logs, targets)
	}
	return l.op("Neg", l.op("ReduceSum", l.op("Mul", logs, weights), l.list(0, 1)))
}
