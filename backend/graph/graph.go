// Package graph describes a model as data, so that one definition serves every
// backend. A [Builder] makes a [Program]; a [Backend] runs it.
//
// Every value is a matrix whose columns are fixed when the program is built and
// whose rows are counted when it runs. Batches are packed: the rows of all
// sequences follow one another with no padding, and a [Segments] input says where
// each sequence starts.
package graph

import "math"

// A Program is a set of named entry points over one set of parameters. It does
// not change once built.
type Program struct {
	Params  []Param
	Entries map[string]*Entry
}

// A Param is a weight that a program reads.
type Param struct {
	Name  string
	Shape []int
	// New marks a weight that a pretrained checkpoint lacks. [WithNew] draws it
	// uniformly from [-Bound, Bound].
	New   bool
	Bound float64
}

// An Entry computes named outputs from named inputs.
type Entry struct {
	Nodes   []Node         // a node's arguments come before it
	Outputs map[string]int // indices into Nodes
}

// A Node is one operation. The [Value] method named like its Op defines it.
type Node struct {
	Op   Op
	Args []int // indices into Entry.Nodes; the receiver comes first
	Cols int   // 0 for indices and segments
	// LastUse is the last node that reads this one, after which its memory is
	// free. For an output it is len(Entry.Nodes).
	LastUse int

	Name   string  // of an input or a parameter
	Scalar float64 // the operation's factor, epsilon, dropout rate or rotary base
	Heads  int     // OpAttention, OpRelativeAttention and OpRotary
	Causal bool    // OpAttention

	// OpRelativeAttention has these two from its [Attention].
	Window  int
	Buckets []int32
}

// Bucket returns the row of an OpRelativeAttention's table of biases for a key that comes
// distance rows after its query, or before it if distance is negative.
func (n *Node) Bucket(distance int) int32 {
	furthest := len(n.Buckets) / 2
	return n.Buckets[furthest+min(max(distance, -furthest), furthest)]
}

// Frequencies returns the angle by which an OpRotary turns each pair of a head for each
// step of position. They are rounded as transformers rounds them, since far positions
// magnify a difference.
func (n *Node) Frequencies() []float32 {
	pairs := n.Cols / n.Heads / 2
	frequencies := make([]float32, pairs)
	for i := range frequencies {
		exponent := float32(i) / float32(pairs)
		frequencies[i] = 1 / float32(math.Pow(n.Scalar, float64(exponent)))
	}
	return frequencies
}

// An Op is a kind of node. The set is closed, so that a backend stays small.
type Op string

// The operations. Where a node's arguments differ from its method's, they are listed.
const (
	OpFloats         Op = "floats"
	OpIndices        Op = "indices"
	OpSegments       Op = "segments"
	OpParam          Op = "param"
	OpSelect         Op = "select"
	OpJoin           Op = "join"
	OpLinear         Op = "linear" // x, weight[, bias]
	OpMatMul         Op = "matmul"
	OpAdd            Op = "add"
	OpMul            Op = "mul"
	OpScale          Op = "scale"
	OpGELU           Op = "gelu"
	OpReLU           Op = "relu"
	OpTanh           Op = "tanh"
	OpRotary         Op = "rotary"
	OpLayerNorm      Op = "layer norm" // x, weight[, bias]
	OpL2Norm         Op = "l2 norm"
	OpDropout        Op = "dropout"
	OpAttention      Op = "attention" // queries, keys, values, their two segments[, bias]
	OpBiLSTM         Op = "bilstm"    // x, segments, then each direction's four weights
	OpCrossEntropy   Op = "cross-entropy"
	OpSegmentSoftmax Op = "segment softmax"
	OpSegmentSum     Op = "segment sum"
	OpSegmentMax     Op = "segment max"

	// OpRelativeAttention is what [Value.Attention] makes when it is given a window or biases
	// by distance. Its arguments are queries, keys, values, their segments twice[, the biases].
	OpRelativeAttention Op = "relative attention"
)

var ops = []Op{
	OpFloats, OpIndices, OpSegments, OpParam,
	OpSelect, OpJoin, OpLinear, OpMatMul, OpAdd, OpMul, OpScale,
	OpGELU, OpReLU, OpTanh, OpRotary, OpLayerNorm, OpL2Norm, OpDropout,
	OpAttention, OpRelativeAttention, OpBiLSTM, OpCrossEntropy,
	OpSegmentSoftmax, OpSegmentSum, OpSegmentMax,
}

// An Input is a [Tensor], [Indices] or [Segments].
type Input interface{ isInput() }

// Inputs feeds one run. An entry ignores names that it does not read.
type Inputs map[string]Input

// Indices name rows of a matrix, or classes.
type Indices []int32

// Segments divide rows into sequences: sequence i is rows s[i] up to s[i+1]. The
// first offset is 0, the last is the number of rows, and a sequence may be empty.
type Segments []int32

// Append adds a sequence of n rows. It also works on nil.
func (s Segments) Append(n int) Segments {
	if len(s) == 0 {
		s = append(s, 0)
	}
	return append(s, s[len(s)-1]+int32(n))
}

// Count returns the number of sequences.
func (s Segments) Count() int { return len(s) - 1 }

// Len returns the number of rows in sequence i.
func (s Segments) Len(i int) int { return int(s[i+1] - s[i]) }

func (Tensor) isInput()   {}
func (Indices) isInput()  {}
func (Segments) isInput() {}
