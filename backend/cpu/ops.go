package cpu

import (
	"math"
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
)

// An operation sets its result y, which has at least one row. It has one of the two
// functions, or for an input or a parameter neither.
type operation struct {
	whole func(m *machine, s *step, y kernel.View)
	rows  func(m *machine, s *step, y kernel.View, r rowRange, w *worker) // reads only the same rows of its arguments
}

func (o operation) computes() bool { return o.whole != nil || o.rows != nil }

var operations = map[graph.Op]operation{
	graph.OpSelect: {whole: selectRows}, graph.OpJoin: {whole: join}, graph.OpMatMul: {whole: matMul},
	graph.OpAttention: {whole: attention}, graph.OpBiLSTM: {whole: biLSTM}, graph.OpCrossEntropy: {whole: crossEntropy},
	graph.OpSegmentSoftmax: {whole: segmentSoftmax}, graph.OpSegmentSum: {whole: reduce}, graph.OpSegmentMax: {whole: reduce},

	graph.OpLinear:  {rows: linearRows},
	graph.OpAdd:     byRow(func(m *machine, s *step, row int, y, x []float32) { m.Add(y, x, m.arg(s, 1).Row(row)) }),
	graph.OpScale:   byRow(func(_ *machine, s *step, _ int, y, x []float32) { scale(y, x, float32(s.Scalar)) }),
	graph.OpDropout: byRow(func(_ *machine, _ *step, _ int, y, x []float32) { copy(y, x) }),
	graph.OpGELU:    byRow(func(m *machine, _ *step, _ int, y, x []float32) { m.GELU(y[:copy(y, x)]) }),
	graph.OpLayerNorm: byRow(func(m *machine, s *step, _ int, y, x []float32) {
		m.LayerNorm(y, x, m.arg(s, 1).Data, m.arg(s, 2).Data, float32(s.Scalar))
	}),
	graph.OpMul: byRow(func(m *machine, s *step, row int, y, x []float32) {
		other := m.arg(s, 1).Row(row)
		if len(other) < len(x) {
			scale(y, x, other[0])
			return
		}
		for i, v := range other {
			y[i] = x[i] * v
		}
	}),
	graph.OpL2Norm: byRow(func(_ *machine, s *step, _ int, y, x []float32) {
		squares := 0.0
		for _, v := range x {
			squares += float64(v) * float64(v)
		}
		scale(y, x, float32(1/max(math.Sqrt(squares), s.Scalar)))
	}),
}

// byRow makes an operation of a function on one row of the result and of the first argument.
func byRow(f func(m *machine, s *step, row int, y, x []float32)) operation {
	return operation{rows: func(m *machine, s *step, y kernel.View, r rowRange, _ *worker) {
		for row := r.start; row < r.end; row++ {
			f(m, s, row, y.Row(row), m.arg(s, 0).Row(row))
		}
	}}
}

func scale(y, x []float32, factor float32) {
	for i, v := range x {
		y[i] = v * factor
	}
}

func selectRows(m *machine, s *step, y kernel.View) {
	indices, x, table := m.input(s, 1).(graph.Indices), m.arg(s, 0), m.plan.steps[s.Args[0]].param
	m.crew.rows(y, func(row int) {
		if from := int(indices[row]); table.Int8 != nil {
			table.WidenRow(y.Row(row), from)
		} else {
			copy(y.Row(row), x.Row(from))
		}
	})
}

func join(m *machine, s *step, y kernel.View) {
	for place := range s.Args {
		y.Data = y.Data[copy(y.Data, m.arg(s, place).Data):]
	}
}

func crossEntropy(m *machine, s *step, y kernel.View) {
	logits, total := m.arg(s, 0), 0.0
	classes, hard := m.input(s, 1).(graph.Indices)
	for row, weight := range m.arg(s, 2).Data {
		x := logits.Row(row)
		highest, powers := slices.Max(x), 0.0
		for _, v := range x {
			powers += math.Exp(float64(v - highest))
		}
		loss := func(class int) float64 { return float64(weight) * (math.Log(powers) - float64(x[class]-highest)) }
		if hard {
			total += loss(int(classes[row]))
			continue
		}
		for class, share := range m.arg(s, 1).Row(row) {
			total += float64(share) * loss(class)
		}
	}
	y.Data[0] = float32(total)
}

func reduce(m *machine, s *step, y kernel.View) {
	x, segments := m.arg(s, 0), m.segments(s, 1)
	m.crew.rows(y, func(i int) {
		result := y.Row(i)
		clear(result)
		for row := int(segments[i]); row < int(segments[i+1]); row++ {
			if s.Op == graph.OpSegmentSum || row == int(segments[i]) {
				m.Add(result, result, x.Row(row))
				continue
			}
			for col, v := range x.Row(row) {
				result[col] = max(result[col], v)
			}
		}
	})
}

func segmentSoftmax(m *machine, s *step, y kernel.View) {
	x, segments := m.arg(s, 0), m.segments(s, 1)
	for i := range segments.Count() {
		column, start := m.scratch(0, segments.Len(i), 1).Data, int(segments[i])
		for col := range x.Cols {
			for j := range column {
				column[j] = x.Row(start + j)[col]
			}
			m.Softmax(column, 1)
			for j, v := range column {
				y.Row(start + j)[col] = v
			}
		}
	}
}
