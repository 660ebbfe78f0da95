package cpu

import "github.com/erc/erc/backend/cpu/internal/kernel"

// blockRows is how many rows of a product's left side stay in a core's own cache.
func blockRows(w *kernel.Weights) int {
	const (
		cachedWords = 40 << 10
		tileRows    = 12 // every kernel's tile divides this
	)
	tiles := cachedWords / w.Steps() / tileRows
	return max(3, tiles) * tileRows
}

// A rowsOfNode names some rows of a node's value in one run.
type rowsOfNode struct {
	run, node int
	rows      span
}

// leftSide returns rows of a node as the left side of a product. For int8, layers that read
// the same rows one after another quantise them once.
func (m *machine) leftSide(node int, rows span, weights *kernel.Weights, w *worker) kernel.View {
	x := rows.of(m.values[node])
	if !weights.Int8 {
		return x
	}
	wanted := rowsOfNode{run: m.runs, node: node, rows: rows}
	if w.quantisedOf != wanted {
		w.quantisedOf = wanted
		w.quantised = kernel.Bytes(w.quantised.Data, x)
		for row := range x.Rows {
			m.Quantise(w.quantised.Row(row), x.Row(row), &w.Scratch)
		}
	}
	return w.quantised
}

// multiply sets the columns of y that some panels make, a block of rows at a time.
func (m *machine) multiply(y, x kernel.View, weights *kernel.Weights, panels span, gelu bool, w *worker) {
	blocks := divideUp(x.Rows, blockRows(weights))
	for block := range blocks {
		rows := partition(x.Rows, block, blocks)
		weights.Multiply(rows.of(y), rows.of(x), panels.start, panels.end, &w.Scratch)
		if !gelu {
			continue
		}
		for row := rows.start; row < rows.end; row++ {
			m.GELU(y.Row(row)[weights.Column(panels.start):weights.Column(panels.end)])
		}
	}
}

func linearRows(m *machine, s *step, y kernel.View, rows span, w *worker) {
	weights := s.packed[0]
	x := m.leftSide(s.Args[0], rows, weights, w)
	m.multiply(rows.of(y), x, weights, span{end: weights.Panels()}, s.gelu, w)
}

// multiplyByColumns gives each worker some columns of a product that has too few rows to go
// round, so that each weight is read once.
func (m *machine) multiplyByColumns(y kernel.View, node int, weights *kernel.Weights, gelu bool) {
	// A task's size is the words of the left side times its panels.
	const (
		smallestTask = 4 << 10
		largestTask  = 256 << 10
	)
	x := m.leftSide(node, span{end: y.Rows}, weights, &m.pool.workers[0])
	words := x.Rows * weights.Steps()
	perTask := divideUp(weights.Panels(), m.pool.size())
	perTask = min(perTask, largestTask/words)
	perTask = max(perTask, smallestTask/words, 1)
	perTask = roundUp(perTask, 2) // so that GELU gets whole vectors
	m.pool.each(divideUp(weights.Panels(), perTask), func(task int, w *worker) {
		panels := span{start: task * perTask, end: min((task+1)*perTask, weights.Panels())}
		m.multiply(y, x, weights, panels, gelu, w)
	})
}

func matMul(m *machine, s *step, y kernel.View) {
	m.rightSide.Pack(m.Set, m.arg(s, 1), nil)
	m.multiplyByColumns(y, s.Args[0], &m.rightSide, false)
}
