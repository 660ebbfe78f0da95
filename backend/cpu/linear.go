package cpu

import "github.com/erc/erc/backend/cpu/internal/kernel"

func linear(m *machine, s *step, y kernel.View) {
	m.multiply(y, m.arg(s, 0), s.Args[0], s.packed[0], s.gelu)
}

func matMul(m *machine, s *step, y kernel.View) {
	m.other.Pack(m.Set, m.arg(s, 1), nil)
	m.multiply(y, m.arg(s, 0), s.Args[0], &m.other, false)
}

// multiply sets y to x times w. node is the one that x is the value of, or -1; layers that
// read the same one in a row quantise it once.
func (m *machine) multiply(y, x kernel.View, node int, w *kernel.Weights, gelu bool) {
	if floats := x; w.Int8 {
		if node < 0 || node != m.quantised {
			m.bytes = kernel.Bytes(m.bytes.Data, floats)
			m.crew.rows(floats, func(row int, w *worker) { m.Quantise(m.bytes.Row(row), floats.Row(row), &w.Scratch) })
		}
		x, m.quantised = m.bytes, node
	}

	// A task is a block of rows that stays in the core's own cache, times a few panels.
	const blockWords, taskWords = 40 << 10, 8 << 10
	blocks := 1 + x.Rows/max(36, blockWords/w.Steps())
	edge := func(block int) int { return min(x.Rows, roundUp(block*x.Rows/blocks, 12)) } // whole tiles
	panels := max(w.Panels()/(4*len(m.crew.workers)), 2, taskWords*blocks/(x.Rows*w.Steps()))
	panels = min(panels, 32) &^ 1 // whole vectors for GELU
	groups := (w.Panels() + panels - 1) / panels
	m.crew.each(blocks*groups, func(task int, worker *worker) {
		block, first := task/groups, task%groups*panels
		start, end, last := edge(block), edge(block+1), min(first+panels, w.Panels())
		w.Multiply(y.Part(start, end, 0, y.Cols), x.Part(start, end, 0, x.Cols), first, last, &worker.Scratch)
		for row := start; gelu && row < end; row++ {
			m.GELU(y.Row(row)[w.Column(first):w.Column(last)])
		}
	})
}
