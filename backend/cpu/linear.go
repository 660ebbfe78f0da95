package cpu

import "github.com/erc/erc/backend/cpu/internal/kernel"

// blockRows is how many rows of a product's left side stay in a core's own cache.
func blockRows(w *kernel.Weights) int { return max(36, 40<<10/w.Steps()/12*12) } // in whole tiles

// left returns rows of a node as the left side of a product. For int8, layers that read the
// same rows one after another quantise them once.
func (m *machine) left(node int, r rowRange, weights *kernel.Weights, w *worker) kernel.View {
	x := r.of(m.values[node])
	if !weights.Int8 {
		return x
	}
	if held := (holding{m.runs, node, r}); w.held != held {
		w.held, w.bytes = held, kernel.Bytes(w.bytes.Data, x)
		for row := range x.Rows {
			m.Quantise(w.bytes.Row(row), x.Row(row), &w.Scratch)
		}
	}
	return w.bytes
}

// A holding says what a worker has quantised.
type holding struct {
	run, node int
	rowRange
}

// multiply sets the columns of y that some panels make, a block of rows at a time.
func (m *machine) multiply(y, x kernel.View, weights *kernel.Weights, first, end int, gelu bool, w *worker) {
	blocks := (x.Rows + blockRows(weights) - 1) / blockRows(weights)
	for block := range blocks {
		r := share(x.Rows, block, blocks)
		weights.Multiply(r.of(y), r.of(x), first, end, &w.Scratch)
		for row := r.start; gelu && row < r.end; row++ {
			m.GELU(y.Row(row)[weights.Column(first):weights.Column(end)])
		}
	}
}

func linearRows(m *machine, s *step, y kernel.View, r rowRange, w *worker) {
	m.multiply(r.of(y), m.left(s.Args[0], r, s.packed[0], w), s.packed[0], 0, s.packed[0].Panels(), s.gelu, w)
}

// byColumns shares a product that has too few rows to go round, so that each weight is read once.
func (m *machine) byColumns(y kernel.View, node int, weights *kernel.Weights, gelu bool) {
	const leastWords, mostWords = 4 << 10, 256 << 10 // in a task, of rows times panels
	x := m.left(node, rowRange{0, y.Rows}, weights, &m.crew.workers[0])
	even, size := (weights.Panels()+len(m.crew.workers)-1)/len(m.crew.workers), x.Rows*weights.Steps()
	panels := roundUp(max(1, min(even, mostWords/size), leastWords/size), 2) // whole vectors for GELU
	m.crew.each((weights.Panels()+panels-1)/panels, func(task int, w *worker) {
		m.multiply(y, x, weights, task*panels, min((task+1)*panels, weights.Panels()), gelu, w)
	})
}

func matMul(m *machine, s *step, y kernel.View) {
	m.other.Pack(m.Set, m.arg(s, 1), nil)
	m.byColumns(y, s.Args[0], &m.other, false)
}
