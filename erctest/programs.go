package erctest

import (
	"fmt"
	"maps"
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

// A floatsFunc declares a matrix that operations work on.
type floatsFunc func(name string, cols int) graph.Value

// everyOperation returns an example of each operation, and of each way in which a backend
// might fuse some. floats declares their operands.
func everyOperation(s nn.Scope, floats floatsFunc, cols int, dropout float64) map[string]graph.Value {
	x := floats("x", cols)
	other := floats("other", cols)
	column := floats("column", 1)
	segments := s.Segments("segments")
	table := s.NewParam("table", 1, tableRows, cols)
	gain := s.NewParam("gain", 1, cols)
	wide := 2*cols + 1
	hidden := s.In("first").NewLinear(x, wide)
	rotaryHeads := heads
	if cols/heads%2 != 0 { // each head needs an even width
		rotaryHeads = 1
	}
	examples := map[string]graph.Value{
		"an input":            x,
		"a parameter":         s.NewParam("alone", 1, 2, cols),
		"select":              table.Select(s.Indices("ids")).Join(x.Select(s.Indices("rows"))),
		"join":                x.Join(floats("keys", cols), table),
		"linear":              s.In("first").NewLinear(x, wide).Join(s.In("first").NewProjection(other, wide)),
		"linear, then GELU":   s.In("second").NewLinear(hidden.GELU().Dropout(dropout), 40).GELU().Scale(2),
		"a value read twice":  hidden.GELU().Add(hidden),
		"matmul":              x.MatMul(table.Scale(0.5), tableRows),
		"add":                 x.Add(other).Add(x),
		"mul":                 x.Mul(other).Mul(column),
		"gelu":                x.Scale(4).GELU(),
		"relu":                x.ReLU(),
		"tanh":                x.Scale(4).Tanh(),
		"rotary":              x.Rotary(s.Indices("ids"), rotaryHeads, 50).Rotary(s.Indices("ids"), rotaryHeads, 3),
		"layer norm":          x.LayerNorm(gain, s.NewParam("shift", 1, cols), 1e-3),
		"layer norm, no bias": x.LayerNorm(gain, graph.Value{}, 1e-3),
		"l2 norm":             x.Join(x.Scale(0)).L2Norm(1e-12),
		"dropout":             x.Dropout(dropout),
		"bilstm":              s.In("lstm").NewBiLSTM(x, segments, 2, dropout),
		"cross-entropy":       x.CrossEntropy(s.Indices("classes"), column).Join(x.CrossEntropy(other.Mul(other), column)),
		"segment softmax":     x.Scale(100).SegmentSoftmax(segments).Join(x.SegmentSoftmax(segments)),
		"segment sum":         x.SegmentSum(segments),
		"segment max":         x.SegmentMax(segments),
	}
	maps.Copy(examples, everyAttention(s, floats, cols, dropout))
	return examples
}

func everyAttention(s nn.Scope, floats floatsFunc, cols int, dropout float64) map[string]graph.Value {
	x := floats("x", cols)
	other := floats("other", cols)
	keys := floats("keys", cols)
	self := graph.Attention{Queries: s.Segments("segments"), Keys: s.Segments("segments"), Heads: heads, Dropout: dropout}

	causal := self
	causal.Causal = true
	biasedCausal := causal
	biasedCausal.Bias = other.Linear(s.NewParam("bias", cols, heads, cols), graph.Value{})

	cross := self
	cross.Keys = s.Segments("key segments")
	biasedCross := cross
	biasedCross.Bias = floats("key bias", heads)

	windowed := self
	windowed.Window = 2
	byDistance := self
	byDistance.DistanceBias = s.NewParam("distance bias", 1, 5, heads)
	byDistance.Buckets = []int32{0, 1, 1, 2, 4, 3, 3}
	both := byDistance
	both.Window = 11

	return map[string]graph.Value{
		"attention":          x.Scale(3).Attention(other, x, self),
		"causal attention":   x.Attention(other, x, biasedCausal),
		"causal, no bias":    x.Attention(other, x, causal),
		"cross-attention":    x.Attention(keys, keys.Scale(-1), biasedCross),
		"cross, no bias":     x.Attention(keys, keys.Scale(-1), cross),
		"windowed attention": x.Attention(other, x, windowed),
		"bias by distance":   x.Attention(other, x, byDistance).Attention(x, other, both),
	}
}

func newSample(cols int) (sample, error) {
	s := nn.Root(new(graph.Builder))
	for name, y := range everyOperation(s, s.Floats, cols, 0.5) {
		s.Entry(name, map[string]graph.Value{"y": y})
	}
	hidden := s.In("first").NewLinear(s.Floats("x", cols), 2*cols+1)
	s.Entry("two outputs", map[string]graph.Value{"x": hidden, "y": hidden.GELU()})
	return finishSample(s, graph.WeightMap{}, cols)
}

// finishSample draws the weights that are not given.
func finishSample(s nn.Scope, given graph.WeightMap, cols int) (sample, error) {
	p, err := s.Program()
	if err != nil {
		return sample{}, err
	}
	weights := graph.WeightMap{}
	for _, param := range p.Params {
		weights[param.Name], err = param.Read(graph.WithNew(p, given, 1))
		if err != nil {
			return sample{}, err
		}
	}
	return sample{program: p, weights: weights, cols: cols}, nil
}

// batches are the lengths of the sequences in each run. They include none, and empty ones.
var batches = [][]int{{1}, {3, 0, 17, 1, 8}, {}, {0, 0}, {2, 53}, {13, 4}}

// sampleInputs returns the same values for the same arguments.
func sampleInputs(cols int, lengths []int) graph.Inputs {
	random := rand.New(rand.NewPCG(uint64(cols), uint64(len(lengths))))
	segments, keySegments := graph.Segments{0}, graph.Segments{0}
	for _, n := range lengths {
		segments = segments.Append(n)
		keySegments = keySegments.Append((3*n + 1) / 2)
	}
	rows := int(segments[len(lengths)])
	keys := int(keySegments[len(lengths)])
	below := func(n int) graph.Indices { return each(rows, func(int) int32 { return random.Int32N(int32(n)) }) }
	return graph.Inputs{
		"x":            randomMatrix(random, rows, cols),
		"other":        randomMatrix(random, rows, cols),
		"column":       randomMatrix(random, rows, 1),
		"segments":     segments,
		"keys":         randomMatrix(random, keys, cols),
		"key bias":     randomMatrix(random, keys, heads),
		"key segments": keySegments,
		"ids":          below(tableRows),
		"rows":         below(rows),
		"classes":      below(cols),
	}
}

func (s sample) inputs(lengths []int) graph.Inputs { return sampleInputs(s.cols, lengths) }

func randomMatrix(random *rand.Rand, rows, cols int) graph.Tensor {
	return graph.Matrix(each(rows*cols, func(int) float32 { return float32(random.NormFloat64()) }), cols)
}

// agree allows each value an error relative to the largest in its row, or to 1.
func agree(got graph.Tensor, want matrix, cols int, tolerance float64) error {
	shape := []int{len(want), cols}
	if !slices.Equal(got.Shape, shape) || len(got.Data) != len(want)*cols {
		return fmt.Errorf("got %d values of shape %v, want shape %v", len(got.Data), got.Shape, shape)
	}
	for i, row := range want {
		allowed := tolerance * max(1, slices.Max(row), -slices.Min(row))
		for j, v := range row {
			found := got.Row(i)[j]
			if !near(float64(found), v, allowed) {
				return fmt.Errorf("row %d, column %d is %g, want %g", i, j, found, v)
			}
		}
	}
	return nil
}

// near is false for NaN.
func near(a, b, allowed float64) bool { return math.Abs(a-b) <= allowed }
