package erctest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
)

// A sample is a program with an entry for each operation, and its weights.
type sample struct {
	program *graph.Program
	weights graph.WeightMap
	cols    int
}

const (
	heads     = 2
	tableRows = 11
)

func newSample(cols int) (sample, error) {
	s := nn.Root(new(graph.Builder))
	x, other, column := s.Floats("x", cols), s.Floats("other", cols), s.Floats("column", 1)
	segments, keys := s.Segments("segments"), s.Floats("keys", cols)
	self := graph.Attention{Queries: segments, Keys: segments, Heads: heads, Dropout: 0.5}
	causal, cross := self, self
	causal.Causal, causal.Bias = true, other.Linear(s.NewParam("bias", cols, heads, cols), graph.Value{})
	cross.Keys, cross.Bias = s.Segments("key segments"), s.Floats("key bias", heads)
	table, hidden := s.NewParam("table", 1, tableRows, cols), s.In("first").NewLinear(x, 2*cols+1)

	for name, y := range map[string]graph.Value{
		"an input":           x,
		"a parameter":        s.NewParam("alone", 1, 2, cols),
		"select":             table.Select(s.Indices("ids")).Join(x.Select(s.Indices("rows"))),
		"join":               x.Join(keys, table),
		"linear":             s.In("first").NewLinear(x, 2*cols+1).Join(s.In("first").NewProjection(other, 2*cols+1)),
		"linear, then GELU":  s.In("second").NewLinear(hidden.GELU().Dropout(0.5), 40).GELU().Scale(2),
		"a value read twice": hidden.GELU().Add(hidden),
		"matmul":             x.MatMul(table.Scale(0.5), tableRows),
		"add":                x.Add(other).Add(x),
		"mul":                x.Mul(other).Mul(column),
		"gelu":               x.Scale(4).GELU(),
		"layer norm":         x.LayerNorm(s.NewParam("gain", 1, cols), s.NewParam("shift", 1, cols), 1e-3),
		"l2 norm":            x.Join(x.Scale(0)).L2Norm(1e-12),
		"dropout":            x.Dropout(0.5),
		"attention":          x.Scale(3).Attention(other, x, self),
		"causal attention":   x.Attention(other, x, causal),
		"causal, no bias":    x.Attention(other, x, graph.Attention{Queries: segments, Keys: segments, Heads: heads, Causal: true}),
		"cross, no bias":     x.Attention(keys, keys.Scale(-1), graph.Attention{Queries: segments, Keys: cross.Keys, Heads: heads}),
		"cross-attention":    x.Attention(keys, keys.Scale(-1), cross),
		"bilstm":             s.In("lstm").NewBiLSTM(x, segments, 2, 0.5),
		"cross-entropy":      x.CrossEntropy(s.Indices("classes"), column).Join(x.CrossEntropy(other.Mul(other), column)),
		"segment softmax":    x.Scale(100).SegmentSoftmax(segments),
		"segment sum":        x.SegmentSum(segments),
		"segment max":        x.SegmentMax(segments),
	} {
		s.Entry(name, map[string]graph.Value{"y": y})
	}
	s.Entry("two outputs", map[string]graph.Value{"x": hidden, "y": hidden.GELU()})
	p, err := s.Program()
	if err != nil {
		return sample{}, err
	}
	weights := graph.WeightMap{}
	for _, param := range p.Params {
		if weights[param.Name], err = param.Read(graph.WithNew(p, graph.WeightMap{}, 1)); err != nil {
			return sample{}, err
		}
	}
	return sample{p, weights, cols}, nil
}

// batches are the lengths of the sequences in each run. They include none, and empty ones.
var batches = [][]int{{1}, {3, 0, 17, 1, 8}, {}, {0, 0}, {2, 53}}

func (s sample) inputs(lengths []int) graph.Inputs {
	random := rand.New(rand.NewPCG(uint64(s.cols), uint64(len(lengths))))
	floats := func(rows, cols int) graph.Tensor {
		return graph.Matrix(each(rows*cols, func(int) float32 { return float32(random.NormFloat64()) }), cols)
	}
	segments, keySegments, rows, keys := graph.Segments{0}, graph.Segments{0}, 0, 0
	for _, n := range lengths {
		k := (3*n + 1) / 2
		segments, keySegments, rows, keys = segments.Append(n), keySegments.Append(k), rows+n, keys+k
	}
	below := func(n int) graph.Indices { return each(rows, func(int) int32 { return random.Int32N(int32(n)) }) }
	return graph.Inputs{
		"x": floats(rows, s.cols), "other": floats(rows, s.cols), "column": floats(rows, 1), "segments": segments,
		"keys": floats(keys, s.cols), "key bias": floats(keys, heads), "key segments": keySegments,
		"ids": below(tableRows), "rows": below(rows), "classes": below(s.cols),
	}
}

// agree allows each value an error relative to the largest in its row, or to 1.
func agree(got graph.Tensor, want matrix, cols int, tolerance float64) error {
	if shape := []int{len(want), cols}; !slices.Equal(got.Shape, shape) || len(got.Data) != len(want)*cols {
		return fmt.Errorf("got %d values of shape %v, want shape %v", len(got.Data), got.Shape, shape)
	}
	for i, row := range want {
		for j, v := range row {
			if found := got.Row(i)[j]; !(math.Abs(float64(found)-v) <= tolerance*max(1, slices.Max(row), -slices.Min(row))) {
				return fmt.Errorf("row %d, column %d is %g, want %g", i, j, found, v)
			}
		}
	}
	return nil
}
