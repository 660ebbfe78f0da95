package kernel

import (
	"math"
	"slices"

	"github.com/erc/erc/backend/graph"
)

// A View is rows of a matrix, or some of their columns.
type View struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Dense views data as rows that follow one another.
func Dense(data []float32, cols int) View {
	return View{Data: data, Rows: len(data) / cols, Cols: cols, Stride: cols}
}

// Row returns row i.
func (v View) Row(i int) []float32 { return v.Data[i*v.Stride:][:v.Cols] }

// Part returns the rows from start up to end, and cols columns from col.
func (v View) Part(start, end, col, cols int) View {
	if start == end {
		return View{Cols: cols, Stride: v.Stride}
	}
	data := v.Data[start*v.Stride+col : (end-1)*v.Stride+col+cols]
	return View{Data: data, Rows: end - start, Cols: cols, Stride: v.Stride}
}

// Resize returns a slice of length n, in buffer's memory if that is large enough. It does not
// clear the values.
func Resize(buffer []float32, n int) []float32 { return slices.Grow(buffer[:0], n)[:n] }

// Weights are the right side of a product, cut into panels of a few output columns each.
// The zero value is ready to be packed, and can be packed again.
type Weights struct {
	Reserve func(words int) []float32 // optional: where to keep them

	Out   int  // columns of the result
	Int8  bool // the left side must be [Bytes]
	set   *Set
	steps int
	words []float32
}

// Panels returns the number of panels, which callers can divide among cores.
func (w *Weights) Panels() int { return (w.Out + w.set.width - 1) / w.set.width }

// Column returns the first output column of a panel.
func (w *Weights) Column(panel int) int { return min(w.Out, panel*w.set.width) }

// Steps returns the number of words that a product reads from each row of its left side.
func (w *Weights) Steps() int { return w.steps }

func (w *Weights) panel(i int) []float32 {
	size := (header + w.steps) * w.set.width
	return w.words[i*size:][:size]
}

// reset makes room for the panels and sets their biases.
func (w *Weights) reset(s *Set, out, steps int, bias []float32) {
	w.set = s
	w.Out = out
	w.steps = steps
	size := w.Panels() * (header + steps) * s.width
	if w.Reserve != nil {
		w.words = w.Reserve(size)
	} else {
		w.words = Resize(w.words, size)
	}
	for i := range w.Panels() {
		panel := w.panel(i)
		if w.Column(i+1)-w.Column(i) < s.width { // nothing will fill its last columns
			clear(panel)
		}
		biases := panel[:s.width]
		clear(biases)
		if len(bias) > 0 {
			copy(biases, bias[w.Column(i):])
		}
	}
}

// Pack copies a matrix with a row for each output column into panels, so that Multiply computes
// x·rowsᵀ + bias. The bias may be nil.
func (w *Weights) Pack(s *Set, rows View, bias []float32) {
	w.reset(s, rows.Rows, rows.Cols, bias)
	for out := range rows.Rows {
		w.setColumn(out, rows.Row(out))
	}
}

// setColumn writes the weights of output column out into its panel, one word to a line.
func (w *Weights) setColumn(out int, words []float32) {
	width := w.set.width
	column := w.panel(out / width)[header*width+out%width:]
	for k, word := range words {
		column[k*width] = word
	}
}

// PackColumns is like Pack for a matrix that is not to be transposed: Multiply then computes
// x·columns, with no bias.
func (w *Weights) PackColumns(s *Set, columns View) {
	w.reset(s, columns.Cols, columns.Rows, nil)
	for i := range w.Panels() {
		lines := w.panel(i)[header*s.width:]
		from, to := w.Column(i), w.Column(i+1)
		for k := range columns.Rows {
			copy(lines[k*s.width:], columns.Row(k)[from:to])
		}
	}
}

// int8Steps returns how many 32-bit words hold cols int8 values, rounded up to an even number.
func int8Steps(cols int) int { return (cols + 7) / 8 * 2 }

// maxInt8Cols keeps the sum of a row's products within 32 bits.
const maxInt8Cols = 1 << 16

// PackStored is like Pack, for a parameter in any encoding. An int8 parameter stays int8 if s has
// a kernel for that and its rows are not too long; otherwise it is widened to float32.
func (w *Weights) PackStored(s *Set, t graph.Tensor, bias []float32) {
	out, in := t.Shape[0], t.Shape[1]
	w.Int8 = t.Encoding() == graph.Int8 && s.int8Panel != nil && in <= maxInt8Cols
	if !w.Int8 {
		w.Pack(s, Dense(t.Widen().Data, in), bias)
		return
	}
	w.reset(s, out, int8Steps(in), bias)
	words := make([]float32, w.steps)
	for i, scale := range t.Scales {
		row := t.Int8[i*in:][:in]
		sum := 0
		for _, v := range row {
			sum += int(v)
		}
		copy(asBytes(words), row)
		w.setColumn(i, words)
		panel, column := w.panel(i/s.width), i%s.width
		panel[scaleLine*s.width+column] = scale
		panel[offsetLine*s.width+column] = math.Float32frombits(uint32(-s.byteOffset * sum))
	}
}

// Bytes returns a view with room for x quantised to int8, reusing buffer if it can. [Set.Quantise]
// fills each row with its values, four to a word, and then its scale.
func Bytes(buffer []float32, x View) View {
	const line = 16 // words after each row, which also keep rows out of the same sets of the cache
	steps := int8Steps(x.Cols)
	return View{Data: Resize(buffer, x.Rows*(steps+line)), Rows: x.Rows, Cols: steps + Lanes, Stride: steps + line}
}

// A Scratch is the memory of one goroutine.
type Scratch struct{ edge, mixed []float32 }

// signs has a vector for each of the gaps 1, 2 and 4 of [graph.Mix]. Of two lanes that far
// apart, the one with -1 gets their difference.
var signs = []float32{
	1, -1, 1, -1, 1, -1, 1, -1,
	1, 1, -1, -1, 1, 1, -1, -1,
	1, 1, 1, 1, -1, -1, -1, -1,
}

// Quantise applies [graph.Mix] to a copy of x, rounds that to int8 and writes the values and their
// scale to row, which is a row of [Bytes].
func (s *Set) Quantise(row, x []float32, scratch *Scratch) {
	scratch.mixed = Resize(scratch.mixed, len(x))
	mixed := scratch.mixed
	kernels := s.forRow(x)
	row = row[:int8Steps(len(x))+Lanes]
	if kernels.mix != nil && len(x)%graph.MixBlock == 0 {
		kernels.mix(x, mixed, signs)
	} else {
		copy(mixed, x)
		graph.Mix(mixed)
	}
	if kernels.quantise != nil {
		kernels.quantise(mixed, row)
	} else {
		quantiseGo(mixed, row, s.byteOffset)
	}
}

// Multiply sets y to x times the weights, plus the bias, for the output columns of the panels from
// firstPanel up to endPanel. If y has more than w.Out columns, the extra ones may be overwritten.
// For int8, x is [Bytes]. A row's result does not depend on the other rows.
func (w *Weights) Multiply(y, x View, firstPanel, endPanel int, scratch *Scratch) {
	if x.Rows == 0 {
		return
	}
	width := w.set.width
	run := w.set.floatPanel
	words := w.steps
	if w.Int8 {
		run = w.set.int8Panel
		words++ // the row's scale
	}
	left := x.Part(0, x.Rows, 0, words).Data
	aheadStep := min(64, 1+4*width*5/x.Rows) // so that about one panel is prefetched in all
	for p := firstPanel; p < endPanel; p++ {
		panel := w.panel(p)
		col := p * width
		if col+width <= y.Cols {
			run(x.Rows, left, 4*x.Stride, panel, w.steps, y.Part(0, x.Rows, col, width).Data, 4*y.Stride, aheadStep)
			continue
		}
		// y is too narrow for the whole of this panel.
		scratch.edge = Resize(scratch.edge, x.Rows*width)
		run(x.Rows, left, 4*x.Stride, panel, w.steps, scratch.edge, 4*width, 0)
		for i := range x.Rows {
			copy(y.Row(i)[col:], scratch.edge[i*width:])
		}
	}
}
