package erctest

import (
	"math"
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
	powers := each(len(x), func(i int) float64 { return math.Exp(x[i] - slices.Max(x)) })
	total := sum(len(x), func(i int) float64 { return powers[i] })
	return each(len(x), func(i int) float64 { return powers[i] / total })
}

func reference(e *graph.Entry, w graph.WeightMap, in graph.Inputs) map[string]matrix {
	values := make([]matrix, len(e.Nodes))
	for i, n := range e.Nodes {
		o := operation{Node: n}
		for _, arg := range n.Args {
			list, _ := in[e.Nodes[arg].Name].(graph.Indices)
			if segments, ok := in[e.Nodes[arg].Name].(graph.Segments); ok {
				list = graph.Indices(segments)
			}
			o.a, o.lists = append(o.a, values[arg]), append(o.lists, list)
		}
		switch n.Op {
		case graph.OpFloats:
			values[i] = fromTensor(in[n.Name].(graph.Tensor))
		case graph.OpParam:
			values[i] = fromTensor(w[n.Name])
		case graph.OpIndices, graph.OpSegments:
		default:
			values[i] = o.result()
		}
	}
	out := map[string]matrix{}
	for name, i := range e.Outputs {
		out[name] = values[i]
	}
	return out
}

// An operation has each argument as a matrix or as a list.
type operation struct {
	graph.Node
	a     []matrix
	lists [][]int32
}

func (o operation) result() (y matrix) {
	x := o.a[0]
	switch o.Op {
	case graph.OpSelect:
		return each(len(o.lists[1]), func(i int) []float64 { return x[o.lists[1][i]] })
	case graph.OpJoin:
		return slices.Concat(o.a...)
	case graph.OpCrossEntropy:
		return matrix{{sum(len(x), func(i int) float64 {
			p := softmax(x[i])
			if o.lists[1] != nil {
				return -o.a[2][i][0] * math.Log(p[o.lists[1][i]])
			}
			return -o.a[2][i][0] * sum(len(p), func(j int) float64 { return o.a[1][i][j] * math.Log(p[j]) })
		})}}
	case graph.OpAttention:
		for s := range len(o.lists[3]) - 1 {
			for i := o.lists[3][s]; i < o.lists[3][s+1]; i++ {
				y = append(y, o.attend(int(i), int(o.lists[4][s]), int(o.lists[4][s+1])))
			}
		}
		return y
	case graph.OpBiLSTM, graph.OpSegmentSoftmax, graph.OpSegmentSum, graph.OpSegmentMax:
		for s := range len(o.lists[1]) - 1 {
			y = append(y, o.sequence(x[o.lists[1][s]:o.lists[1][s+1]])...)
		}
		return y
	}
	return each(len(x), func(i int) []float64 { return each(o.Cols, func(j int) float64 { return o.element(i, j) }) })
}

func (o operation) element(i, j int) float64 {
	row, n := o.a[0][i], float64(len(o.a[0][i]))
	switch o.Op {
	case graph.OpLinear, graph.OpMatMul:
		return dot(row, o.a[1][j]) + sum(len(o.a)-2, func(int) float64 { return o.a[2][0][j] })
	case graph.OpAdd:
		return row[j] + o.a[1][i][j]
	case graph.OpMul:
		return row[j] * o.a[1][i][j%len(o.a[1][i])]
	case graph.OpScale:
		return row[j] * o.Scalar
	case graph.OpGELU:
		return row[j] * math.Erfc(-row[j]/math.Sqrt2) / 2
	case graph.OpLayerNorm:
		mean := sum(len(row), func(k int) float64 { return row[k] }) / n
		return (row[j]-mean)/math.Sqrt(dot(row, row)/n-mean*mean+o.Scalar)*o.a[1][0][j] + o.a[2][0][j]
	case graph.OpL2Norm:
		return row[j] / max(math.Sqrt(dot(row, row)), o.Scalar)
	}
	return row[j] // dropout, which is off
}

// attend returns the result for query i, over the keys from first up to end.
func (o operation) attend(i, first, end int) (y []float64) {
	if o.Causal {
		end = i + 1
	}
	width := o.Cols / o.Heads
	for head := range o.Heads {
		from := head * width
		weights := softmax(each(end-first, func(k int) float64 {
			bias := sum(len(o.a)-5, func(int) float64 { return o.a[5][first+k][head] })
			return dot(o.a[0][i][from:from+width], o.a[1][first+k][from:])/math.Sqrt(float64(width)) + bias
		}))
		for j := range width {
			y = append(y, sum(len(weights), func(k int) float64 { return weights[k] * o.a[2][first+k][from+j] }))
		}
	}
	return y
}

func (o operation) sequence(x matrix) matrix {
	column := func(j int) []float64 { return each(len(x), func(i int) float64 { return x[i][j] }) }
	switch {
	case o.Op == graph.OpBiLSTM:
		forward, backward := lstm(x, o.a[2:6]), lstm(each(len(x), func(i int) []float64 { return x[len(x)-1-i] }), o.a[6:])
		return each(len(x), func(i int) []float64 { return slices.Concat(forward[i], backward[len(x)-1-i]) })
	case o.Op == graph.OpSegmentSoftmax:
		return each(len(x), func(i int) []float64 { return each(o.Cols, func(j int) float64 { return softmax(column(j))[i] }) })
	case o.Op == graph.OpSegmentMax && len(x) > 0:
		return matrix{each(o.Cols, func(j int) float64 { return slices.Max(column(j)) })}
	}
	return matrix{each(o.Cols, func(j int) float64 { return sum(len(x), func(i int) float64 { return x[i][j] }) })}
}

func lstm(x matrix, w []matrix) (states matrix) {
	n := len(w[0]) / 4
	state, cell := make([]float64, n), make([]float64, n)
	sigmoid := func(v float64) float64 { return 1 / (1 + math.Exp(-v)) }
	for _, row := range x {
		g := each(4*n, func(j int) float64 { return dot(row, w[0][j]) + dot(state, w[1][j]) + w[2][0][j] + w[3][0][j] })
		cell = each(n, func(j int) float64 { return sigmoid(g[n+j])*cell[j] + sigmoid(g[j])*math.Tanh(g[2*n+j]) })
		state = each(n, func(j int) float64 { return sigmoid(g[3*n+j]) * math.Tanh(cell[j]) })
		states = append(states, state)
	}
	return states
}
