package cpu

import "github.com/erc/erc/backend/cpu/internal/kernel"

// blockRows returns how many input rows to multiply by w at a time, so that they stay in a core's
// own cache.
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

// leftSide returns some rows of a node's value, ready to be multiplied by weights: quantised if
// those are int8, and otherwise as they are. The worker keeps the rows that it last quantised, so
// consecutive layers with the same input quantise it once.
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

// multiply sets y to x times weights, for the output columns of the given panels only, and applies
// GELU to them if gelu is set. It works on a cache-sized block of rows at a time.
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

// linearRows computes a linear layer for the given rows of y.
func linearRows(m *machine, s *step, y kernel.View, rows span, w *worker) {
	weights := s.packed[0]
	x := m.leftSide(s.Args[0], rows, weights, w)
	m.multiply(rows.of(y), x, weights, span{end: weights.Panels()}, s.gelu, w)
}

// multiplyByColumns sets y to a node's value times weights, dividing the output columns among the
// workers so that each weight is read once. It suits a product with too few rows to divide.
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

// matMul sets y to the first argument times the transpose of the second, which is packed on every
// run because it need not be a parameter.
func matMul(m *machine, s *step, y kernel.View) {
	m.rightSide.Pack(m.Set, m.arg(s, 1), nil)
	m.multiplyByColumns(y, s.Args[0], &m.rightSide, false)
}
