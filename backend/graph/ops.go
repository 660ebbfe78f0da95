package graph

import "slices"

// apply adds the node n, with the matrix v and then args as its arguments. If ok is false, it
// records an error saying that the operation needs what need describes.
func (v Value) apply(n Node, ok bool, need string, args ...Value) Value {
	v.b.require(v.isMatrix(), "%s needs a matrix", n.Op)
	v.b.require(ok, "%s of %d columns needs %s", n.Op, v.Cols(), need)
	return v.b.add(n, append([]Value{v}, args...)...)
}

// Select returns the rows of v that indices name. On a parameter it is an embedding.
func (v Value) Select(indices Value) Value {
	return v.apply(Node{Op: OpSelect, Cols: v.Cols()}, indices.is(OpIndices), "indices", indices)
}

// Join returns the rows of v followed by those of each other matrix.
func (v Value) Join(others ...Value) Value {
	ok := true
	for _, o := range others {
		ok = ok && o.isMatrix() && o.Cols() == v.Cols()
	}
	return v.apply(Node{Op: OpJoin, Cols: v.Cols()}, ok, "matrices as wide", others...)
}

// Linear returns v·weightᵀ + bias, for parameters of shape [out, in] and [out].
// The bias is optional.
func (v Value) Linear(weight, bias Value) Value {
	out := 0
	if shape := weight.shape(); len(shape) == 2 {
		out = shape[0]
	}
	ok := weight.isParam(out, v.Cols())
	args := []Value{weight}
	if !bias.IsZero() {
		ok = ok && bias.isParam(out)
		args = append(args, bias)
	}
	return v.apply(Node{Op: OpLinear, Cols: out}, ok, "parameters of shape [out, in] and [out]", args...)
}

// MatMul returns v·otherᵀ, where other is any matrix that has the given number of
// rows when the program runs.
func (v Value) MatMul(other Value, rows int) Value {
	ok := other.isMatrix() && other.Cols() == v.Cols() && rows > 0
	return v.apply(Node{Op: OpMatMul, Cols: rows}, ok, "a matrix as wide", other)
}

// Add returns the sum of two matrices of one shape.
func (v Value) Add(other Value) Value {
	ok := other.isMatrix() && other.Cols() == v.Cols()
	return v.apply(Node{Op: OpAdd, Cols: v.Cols()}, ok, "a matrix as wide", other)
}

// Mul multiplies element by element. If other has one column, it scales v's rows.
func (v Value) Mul(other Value) Value {
	ok := other.isMatrix() && (other.Cols() == v.Cols() || other.Cols() == 1)
	return v.apply(Node{Op: OpMul, Cols: v.Cols()}, ok, "a matrix as wide, or one column", other)
}

// Scale multiplies by a constant.
func (v Value) Scale(factor float64) Value {
	if factor == 1 {
		return v
	}
	return v.apply(Node{Op: OpScale, Cols: v.Cols(), Scalar: factor}, true, "")
}

// GELU is the exact form, x·Φ(x).
func (v Value) GELU() Value { return v.apply(Node{Op: OpGELU, Cols: v.Cols()}, true, "") }

// ReLU replaces negative values by 0.
func (v Value) ReLU() Value { return v.apply(Node{Op: OpReLU, Cols: v.Cols()}, true, "") }

// Tanh is the hyperbolic tangent.
func (v Value) Tanh() Value { return v.apply(Node{Op: OpTanh, Cols: v.Cols()}, true, "") }

// Rotary is the position embedding of Su et al. (2021). Each row has an index in positions.
// In a head of 2n columns, columns i and n+i are a point in the plane, which is turned by
// the angle position / base^(i/n).
func (v Value) Rotary(positions Value, heads int, base float64) Value {
	ok := positions.is(OpIndices) && heads > 0 && v.Cols()%(2*heads) == 0 && base > 0
	n := Node{Op: OpRotary, Cols: v.Cols(), Scalar: base, Heads: heads}
	return v.apply(n, ok, "indices, heads of an even width and a positive base", positions)
}

// LayerNorm gives each row mean 0 and variance 1, then scales and shifts it. The bias is optional.
func (v Value) LayerNorm(weight, bias Value, epsilon float64) Value {
	ok := weight.isParam(v.Cols())
	args := []Value{weight}
	if !bias.IsZero() {
		ok = ok && bias.isParam(v.Cols())
		args = append(args, bias)
	}
	return v.apply(Node{Op: OpLayerNorm, Cols: v.Cols(), Scalar: epsilon}, ok, "vectors as wide", args...)
}

// L2Norm divides each row by its length, or by epsilon if that is greater.
func (v Value) L2Norm(epsilon float64) Value {
	return v.apply(Node{Op: OpL2Norm, Cols: v.Cols(), Scalar: epsilon}, true, "")
}

// Dropout zeroes a fraction of the values in training, and scales up the rest.
func (v Value) Dropout(rate float64) Value {
	if rate == 0 {
		return v
	}
	return v.apply(Node{Op: OpDropout, Cols: v.Cols(), Scalar: rate}, isRate(rate), "a rate in [0, 1)")
}

// Attention says who attends to whom: sequence i of Queries to sequence i of Keys,
// which must not be empty if it has queries.
type Attention struct {
	Queries, Keys Value // segments
	Heads         int
	Causal        bool    // a row sees no later row; Queries and Keys are one value
	Dropout       float64 // on the attention weights
	Bias          Value   // optional: a row for each key and a column for each head, added to the scores

	// The rest are optional, and make a score depend on how many rows a key is from its query.
	// They need Queries and Keys to be one value, and go with neither Causal nor Bias.

	// Window is how many rows a query sees on each side of itself; 0 means all.
	Window int
	// DistanceBias is a parameter with a row for each bucket and a column for each head,
	// which is added to the scores.
	DistanceBias Value
	// Buckets has the bucket of each distance from -n to n. A key further off counts as n away.
	Buckets []int32
}

// Attention is scaled dot-product attention of the queries v, split into heads.
func (v Value) Attention(keys, values Value, a Attention) Value {
	v.b.require(a.Queries.is(OpSegments) && a.Keys.is(OpSegments), "attention needs segments")
	v.b.require(!a.Causal || a.Queries == a.Keys, "causal attention needs one set of segments")
	v.b.require(isRate(a.Dropout), "attention needs a dropout rate in [0, 1)")
	args := []Value{keys, values, a.Queries, a.Keys}
	if !a.Bias.IsZero() {
		v.b.require(a.Bias.isMatrix() && a.Bias.Cols() == a.Heads, "attention needs a bias column for each head")
		args = append(args, a.Bias)
	}
	ok := keys.isMatrix() && values.isMatrix() && keys.Cols() == v.Cols() && values.Cols() == v.Cols() &&
		a.Heads > 0 && v.Cols()%a.Heads == 0
	n := Node{Op: OpAttention, Cols: v.Cols(), Scalar: a.Dropout, Heads: a.Heads, Causal: a.Causal}
	if a.Window != 0 || !a.DistanceBias.IsZero() {
		v.b.require(a.Queries == a.Keys && !a.Causal && a.Bias.IsZero(), "relative attention needs one set of segments, and neither Causal nor Bias")
		v.b.require(a.Window >= 0, "attention needs a window that is not negative")
		n.Op = OpRelativeAttention
		n.Window = a.Window
	}
	if !a.DistanceBias.IsZero() {
		v.b.require(a.bucketsFit(), "attention needs an odd number of buckets, each a row of a parameter with a column for each head")
		n.Buckets = slices.Clone(a.Buckets)
		args = append(args, a.DistanceBias)
	}
	return v.apply(n, ok, "keys and values as wide, and heads that divide the width", args...)
}

// bucketsFit reports whether DistanceBias has a column for each head, and Buckets is an odd number
// of valid indices of its rows.
func (a Attention) bucketsFit() bool {
	shape := a.DistanceBias.shape()
	if len(shape) != 2 || shape[1] != a.Heads || len(a.Buckets)%2 == 0 {
		return false
	}
	return slices.Min(a.Buckets) >= 0 && int(slices.Max(a.Buckets)) < shape[0]
}

// LSTM holds one direction's parameters, with the gates in the order i, f, g, o.
type LSTM struct {
	Input, Hidden         Value // [4·hidden, in] and [4·hidden, hidden]
	InputBias, HiddenBias Value // [4·hidden]
}

// BiLSTM reads each sequence in both directions, from a zero state. A row of the
// result is the forward state followed by the backward one.
func (v Value) BiLSTM(segments Value, forward, backward LSTM) Value {
	h := forward.Hidden.Cols()
	ok := segments.is(OpSegments)
	args := []Value{segments}
	for _, d := range []LSTM{forward, backward} {
		ok = ok && d.Input.isParam(4*h, v.Cols()) && d.Hidden.isParam(4*h, h) &&
			d.InputBias.isParam(4*h) && d.HiddenBias.isParam(4*h)
		args = append(args, d.Input, d.Hidden, d.InputBias, d.HiddenBias)
	}
	return v.apply(Node{Op: OpBiLSTM, Cols: 2 * h}, ok, "segments and parameters of matching shapes", args...)
}

// CrossEntropy returns the 1×1 sum of each row's loss times its weight, for logits
// v. Targets are indices of classes or rows of probabilities; weights have one column.
func (v Value) CrossEntropy(targets, weights Value) Value {
	ok := (targets.is(OpIndices) || targets.isMatrix() && targets.Cols() == v.Cols()) &&
		weights.isMatrix() && weights.Cols() == 1
	return v.apply(Node{Op: OpCrossEntropy, Cols: 1}, ok, "targets and a column of weights", targets, weights)
}

// SegmentSoftmax normalises each column within each sequence.
func (v Value) SegmentSoftmax(segments Value) Value { return v.bySegment(OpSegmentSoftmax, segments) }

// SegmentSum returns a row for each sequence: its sum, or zeros if it is empty.
func (v Value) SegmentSum(segments Value) Value { return v.bySegment(OpSegmentSum, segments) }

// SegmentMax returns a row for each sequence: its maxima, or zeros if it is empty.
func (v Value) SegmentMax(segments Value) Value { return v.bySegment(OpSegmentMax, segments) }

func (v Value) bySegment(op Op, segments Value) Value {
	return v.apply(Node{Op: op, Cols: v.Cols()}, segments.is(OpSegments), "segments", segments)
}

func isRate(rate float64) bool { return rate >= 0 && rate < 1 }
