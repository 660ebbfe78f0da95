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
	rows  func(m *machine, s *step, y kernel.View, rows span, w *worker) // reads only the same rows of its arguments
}

func (o operation) computes() bool { return o.whole != nil || o.rows != nil }

var operations = map[graph.Op]operation{
	graph.OpSelect:            {whole: selectRows},
	graph.OpJoin:              {whole: join},
	graph.OpMatMul:            {whole: matMul},
	graph.OpAttention:         {whole: attention},
	graph.OpRelativeAttention: {whole: attention},
	graph.OpBiLSTM:            {whole: biLSTM},
	graph.OpCrossEntropy:      {whole: crossEntropy},
	graph.OpSegmentSoftmax:    {whole: segmentSoftmax},
	graph.OpSegmentSum:        {whole: sumOrMax},
	graph.OpSegmentMax:        {whole: sumOrMax},

	graph.OpLinear:    {rows: linearRows},
	graph.OpAdd:       byRow(addRow),
	graph.OpMul:       byRow(mulRow),
	graph.OpScale:     byRow(scaleRow),
	graph.OpDropout:   byRow(copyRow),
	graph.OpGELU:      byRow(geluRow),
	graph.OpReLU:      byRow(reluRow),
	graph.OpTanh:      byRow(tanhRow),
	graph.OpRotary:    byRow(rotaryRow),
	graph.OpLayerNorm: byRow(layerNormRow),
	graph.OpL2Norm:    byRow(l2NormRow),
}

// byRow returns an operation that calls f for each row. f sets y, a row of the result, from x, the
// same row of the first argument.
func byRow(f func(m *machine, s *step, row int, y, x []float32)) operation {
	return operation{rows: func(m *machine, s *step, y kernel.View, rows span, _ *worker) {
		for row := rows.start; row < rows.end; row++ {
			f(m, s, row, y.Row(row), m.arg(s, 0).Row(row))
		}
	}}
}

func addRow(m *machine, s *step, row int, y, x []float32) { m.Add(y, x, m.arg(s, 1).Row(row)) }

// mulRow multiplies x by the second argument's row element by element, or by its one value if it
// has a single column.
func mulRow(m *machine, s *step, row int, y, x []float32) {
	other := m.arg(s, 1).Row(row)
	if len(other) < len(x) {
		scale(y, x, other[0])
		return
	}
	for i, v := range other {
		y[i] = x[i] * v
	}
}

func scaleRow(_ *machine, s *step, _ int, y, x []float32) { scale(y, x, float32(s.Scalar)) }

func scale(y, x []float32, factor float32) {
	for i, v := range x {
		y[i] = v * factor
	}
}

func copyRow(_ *machine, _ *step, _ int, y, x []float32) { copy(y, x) }

func geluRow(m *machine, _ *step, _ int, y, x []float32) {
	copy(y, x)
	m.GELU(y)
}

func reluRow(_ *machine, _ *step, _ int, y, x []float32) {
	for i, v := range x {
		y[i] = max(v, 0)
	}
}

func tanhRow(_ *machine, _ *step, _ int, y, x []float32) {
	for i, v := range x {
		y[i] = float32(math.Tanh(float64(v)))
	}
}

// rotaryRow applies the rotary position embedding to one row: in each head, it rotates every pair
// of columns by the row's position times the pair's frequency.
func rotaryRow(m *machine, s *step, row int, y, x []float32) {
	position := float32(m.input(s, 1).(graph.Indices)[row])
	pairs := len(s.frequencies)
	for pair, frequency := range s.frequencies {
		sin64, cos64 := math.Sincos(float64(position * frequency))
		sin, cos := float32(sin64), float32(cos64)
		for i := pair; i < len(x); i += 2 * pairs { // in each head
			first, second := x[i], x[i+pairs]
			y[i] = first*cos - second*sin
			y[i+pairs] = second*cos + first*sin
		}
	}
}

func layerNormRow(m *machine, s *step, _ int, y, x []float32) {
	bias := s.zeros
	if bias == nil {
		bias = m.arg(s, 2).Data
	}
	m.LayerNorm(y, x, m.arg(s, 1).Data, bias, float32(s.Scalar))
}

func l2NormRow(_ *machine, s *step, _ int, y, x []float32) {
	squares := 0.0
	for _, v := range x {
		squares += float64(v) * float64(v)
	}
	scale(y, x, float32(1/max(math.Sqrt(squares), s.Scalar)))
}

// selectRows sets y to the rows of the first argument that the indices name, decoding an int8
// table as it reads.
func selectRows(m *machine, s *step, y kernel.View) {
	indices := m.input(s, 1).(graph.Indices)
	source := &m.plan.steps[s.Args[0]]
	table := source.param // in whatever encoding it was stored
	if source.Op != graph.OpParam {
		table = graph.Matrix(m.arg(s, 0).Data, s.Cols)
	}
	m.pool.eachRow(y, func(row int) { table.WidenRow(y.Row(row), int(indices[row])) })
}

func join(m *machine, s *step, y kernel.View) {
	filled := 0
	for place := range s.Args {
		filled += copy(y.Data[filled:], m.arg(s, place).Data)
	}
}

// crossEntropy sets y's one value to the weighted sum of the rows' cross-entropy losses. The
// targets are either class indices or rows of probabilities.
func crossEntropy(m *machine, s *step, y kernel.View) {
	logits := m.arg(s, 0)
	classes, hasClasses := m.input(s, 1).(graph.Indices)
	total := 0.0
	for row, weight := range m.arg(s, 2).Data {
		x := logits.Row(row)
		highest := slices.Max(x)
		powers := 0.0
		for _, v := range x {
			powers += math.Exp(float64(v - highest))
		}
		loss := func(class int) float64 { return float64(weight) * (math.Log(powers) - float64(x[class]-highest)) }
		if hasClasses {
			total += loss(int(classes[row]))
			continue
		}
		for class, probability := range m.arg(s, 1).Row(row) {
			total += float64(probability) * loss(class)
		}
	}
	y.Data[0] = float32(total)
}

// sumOrMax sets row i of y to the column-wise sum or maximum of sequence i, or to zeros if that is
// empty.
func sumOrMax(m *machine, s *step, y kernel.View) {
	x, segments := m.arg(s, 0), m.segments(s, 1)
	m.pool.eachRow(y, func(i int) {
		result := y.Row(i)
		clear(result)
		rows := rowsOf(segments, i)
		for row := rows.start; row < rows.end; row++ {
			if s.Op == graph.OpSegmentSum || row == rows.start { // the maxima start as the first row
				m.Add(result, result, x.Row(row))
				continue
			}
			for col, v := range x.Row(row) {
				result[col] = max(result[col], v)
			}
		}
	})
}

// segmentSoftmax takes the softmax down each column, separately for each sequence.
func segmentSoftmax(m *machine, s *step, y kernel.View) {
	x, segments := m.arg(s, 0), m.segments(s, 1)
	for i := range segments.Count() {
		rows := rowsOf(segments, i)
		column := m.scratch(0, rows.length(), 1).Data
		for col := range x.Cols {
			for j := range column {
				column[j] = x.Row(rows.start + j)[col]
			}
			m.Softmax(column, 1)
			for j, v := range column {
				y.Row(rows.start + j)[col] = v
			}
		}
	}
}
