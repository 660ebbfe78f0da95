package erctest

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/erc/erc/backend/graph"
)

// A matrix is a list of rows. The reference computes each operation from its definition,
// in float64, and shares no code with any backend.
type matrix [][]float64

func fromTensor(t graph.Tensor) (m matrix) {
	for row := range slices.Chunk(t.Widen().Data, t.Shape[len(t.Shape)-1]) {
		m = append(m, each(len(row), func(j int) float64 { return float64(row[j]) }))
	}
	return m
}

func each[T any](n int, f func(i int) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = f(i)
	}
	return list
}

func sum(n int, f func(i int) float64) (total float64) {
	for i := range n {
		total += f(i)
	}
	return total
}

func dot(a, b []float64) float64 { return sum(len(a), func(i int) float64 { return a[i] * b[i] }) }

func softmax(x []float64) []float64 {
	highest := slices.Max(x)
	powers := each(len(x), func(i int) float64 { return math.Exp(x[i] - highest) })
	total := sum(len(x), func(i int) float64 { return powers[i] })
	return each(len(x), func(i int) float64 { return powers[i] / total })
}

func fromWeights(w graph.WeightMap) map[string]matrix {
	weights := map[string]matrix{}
	for name, t := range w {
		weights[name] = fromTensor(t)
	}
	return weights
}

// reference computes an entry's outputs, with dropout off.
func reference(e *graph.Entry, weights map[string]matrix, in graph.Inputs) map[string]matrix {
	values := make([]matrix, len(e.Nodes))
	lists := make([][]int32, len(e.Nodes))
	for i, n := range e.Nodes {
		switch n.Op {
		case graph.OpFloats:
			values[i] = fromTensor(in[n.Name].(graph.Tensor))
		case graph.OpParam:
			values[i] = weights[n.Name]
		case graph.OpIndices:
			lists[i] = in[n.Name].(graph.Indices)
		case graph.OpSegments:
			lists[i] = in[n.Name].(graph.Segments)
		default:
			o := operation{Node: n}
			for _, arg := range n.Args {
				o.args = append(o.args, values[arg])
				o.lists = append(o.lists, lists[arg])
			}
			values[i] = o.result()
		}
	}
	out := map[string]matrix{}
	for name, i := range e.Outputs {
		out[name] = values[i]
	}
	return out
}

// An operation has each argument as a matrix or, for indices and segments, as a list.
type operation struct {
	graph.Node
	args  []matrix
	lists [][]int32
}

func (o operation) result() (y matrix) {
	x := o.args[0]
	switch o.Op {
	case graph.OpSelect:
		indices := o.lists[1]
		return each(len(indices), func(i int) []float64 { return x[indices[i]] })
	case graph.OpJoin:
		return slices.Concat(o.args...)
	case graph.OpCrossEntropy:
		return matrix{{sum(len(x), o.weightedLoss)}}
	case graph.OpAttention, graph.OpRelativeAttention:
		queries, keys := o.lists[3], o.lists[4]
		for s := range len(queries) - 1 {
			for query := queries[s]; query < queries[s+1]; query++ {
				y = append(y, o.attend(int(query), int(keys[s]), int(keys[s+1])))
			}
		}
		return y
	case graph.OpBiLSTM, graph.OpSegmentSoftmax, graph.OpSegmentSum, graph.OpSegmentMax:
		segments := o.lists[1]
		for s := range len(segments) - 1 {
			y = append(y, o.sequence(x[segments[s]:segments[s+1]])...)
		}
		return y
	default:
		return newMatrix(len(x), o.Cols, o.element)
	}
}

func newMatrix(rows, cols int, element func(i, j int) float64) matrix {
	return each(rows, func(i int) []float64 {
		return each(cols, func(j int) float64 { return element(i, j) })
	})
}

// element returns row i, column j of an operation that works row by row.
func (o operation) element(i, j int) float64 {
	row := o.args[0][i]
	switch o.Op {
	case graph.OpLinear, graph.OpMatMul:
		return dot(row, o.args[1][j]) + o.shift(j)
	case graph.OpAdd:
		return row[j] + o.args[1][i][j]
	case graph.OpMul:
		other := o.args[1][i]
		if len(other) == 1 {
			return row[j] * other[0]
		}
		return row[j] * other[j]
	case graph.OpScale:
		return row[j] * o.Scalar
	case graph.OpGELU:
		return row[j] * math.Erfc(-row[j]/math.Sqrt2) / 2
	case graph.OpReLU:
		return max(row[j], 0)
	case graph.OpTanh:
		return math.Tanh(row[j])
	case graph.OpRotary:
		return o.turned(row, j, float64(o.lists[1][i]))
	case graph.OpLayerNorm:
		n := float64(len(row))
		mean := sum(len(row), func(k int) float64 { return row[k] }) / n
		variance := dot(row, row)/n - mean*mean
		gain := o.args[1][0][j]
		return (row[j]-mean)/math.Sqrt(variance+o.Scalar)*gain + o.shift(j)
	case graph.OpL2Norm:
		return row[j] / max(math.Sqrt(dot(row, row)), o.Scalar)
	default: // dropout, which is off
		return row[j]
	}
}

// shift returns the optional bias of a linear layer or a layer norm.
func (o operation) shift(j int) float64 {
	if len(o.args) < 3 {
		return 0
	}
	return o.args[2][0][j]
}

// turned returns column j of a rotary embedding, in which a pair of columns is a complex number.
func (o operation) turned(row []float64, j int, position float64) float64 {
	pairs := o.Cols / o.Heads / 2
	angle := position / math.Pow(o.Scalar, float64(j%pairs)/float64(pairs))
	turn := cmplx.Rect(1, angle)
	if j%(2*pairs) < pairs {
		return real(complex(row[j], row[j+pairs]) * turn)
	}
	return imag(complex(row[j-pairs], row[j]) * turn)
}

// weightedLoss returns row i's part of the cross-entropy.
func (o operation) weightedLoss(i int) float64 {
	p := softmax(o.args[0][i])
	weight := o.args[2][i][0]
	if classes := o.lists[1]; classes != nil {
		return -weight * math.Log(p[classes[i]])
	}
	targets := o.args[1][i]
	return -weight * sum(len(p), func(j int) float64 { return targets[j] * math.Log(p[j]) })
}

// attend returns the result for a query whose sequence has the keys from first up to end.
func (o operation) attend(query, first, end int) (y []float64) {
	if o.Causal {
		end = query + 1
	}
	if o.Window > 0 {
		first = max(first, query-o.Window)
		end = min(end, query+o.Window+1)
	}
	queries, keys, values := o.args[0], o.args[1], o.args[2]
	width := o.Cols / o.Heads
	for head := range o.Heads {
		from, to := head*width, (head+1)*width
		weights := softmax(each(end-first, func(k int) float64 {
			score := dot(queries[query][from:to], keys[first+k][from:to]) / math.Sqrt(float64(width))
			return score + o.attentionBias(query, first+k, head)
		}))
		for col := from; col < to; col++ {
			y = append(y, sum(len(weights), func(k int) float64 { return weights[k] * values[first+k][col] }))
		}
	}
	return y
}

func (o operation) attentionBias(query, key, head int) float64 {
	if len(o.args) < 6 {
		return 0
	}
	bias := o.args[5]
	if o.Op == graph.OpAttention {
		return bias[key][head]
	}
	place := len(o.Buckets)/2 + key - query
	place = min(max(place, 0), len(o.Buckets)-1)
	return bias[o.Buckets[place]][head]
}

// sequence returns the rows that one sequence x gives.
func (o operation) sequence(x matrix) matrix {
	column := func(j int) []float64 { return each(len(x), func(i int) float64 { return x[i][j] }) }
	switch {
	case o.Op == graph.OpBiLSTM:
		forward := lstm(x, o.args[2:6])
		backward := reversed(lstm(reversed(x), o.args[6:]))
		return each(len(x), func(i int) []float64 { return slices.Concat(forward[i], backward[i]) })
	case o.Op == graph.OpSegmentSoftmax:
		return newMatrix(len(x), o.Cols, func(i, j int) float64 { return softmax(column(j))[i] })
	case o.Op == graph.OpSegmentMax && len(x) > 0:
		return newMatrix(1, o.Cols, func(_, j int) float64 { return slices.Max(column(j)) })
	default: // the sum, which is also the zeros that an empty sequence has for its maxima
		return newMatrix(1, o.Cols, func(_, j int) float64 { return sum(len(x), func(i int) float64 { return x[i][j] }) })
	}
}

func reversed(x matrix) matrix {
	x = slices.Clone(x)
	slices.Reverse(x)
	return x
}

// lstm takes its weights in the order of graph.LSTM's fields.
func lstm(x matrix, weights []matrix) (states matrix) {
	input, hidden := weights[0], weights[1]
	inputBias, hiddenBias := weights[2][0], weights[3][0]
	n := len(input) / 4
	state, cell := make([]float64, n), make([]float64, n)
	sigmoid := func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }
	for _, row := range x {
		gates := each(4*n, func(j int) float64 { return dot(row, input[j]) + dot(state, hidden[j]) + inputBias[j] + hiddenBias[j] })
		in, forget, candidate, out := gates[:n], gates[n:2*n], gates[2*n:3*n], gates[3*n:]
		cell = each(n, func(j int) float64 { return sigmoid(forget[j])*cell[j] + sigmoid(in[j])*math.Tanh(candidate[j]) })
		state = each(n, func(j int) float64 { return sigmoid(out[j]) * math.Tanh(cell[j]) })
		states = append(states, state)
	}
	return states
}
