package cpu

import (
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
)

// biLSTM gives each task one direction of a share of the sequences.
func biLSTM(m *machine, s *step, y kernel.View) {
	x, segments, hidden := m.arg(s, 0), m.segments(s, 1), s.Cols/2
	inputs := [2]kernel.View{m.scratch(0, x.Rows, 4*hidden), m.scratch(1, x.Rows, 4*hidden)}
	for direction, projected := range inputs {
		m.byColumns(projected, s.Args[0], s.packed[2*direction], false)
	}
	shares := min(segments.Count(), (len(m.crew.workers)+1)/2)
	m.crew.each(2*shares, func(task int, w *worker) {
		direction, order := task%2, []int(nil)
		for i := task / 2; i < segments.Count(); i += shares {
			order = append(order, i)
		}
		// With the longest first, those still going are the first rows of the state.
		slices.SortFunc(order, func(a, b int) int { return segments.Len(b) - segments.Len(a) })
		all := w.matrix(len(order), 6*hidden)
		clear(all.Data)
		for t, active := 0, len(order); t < segments.Len(order[0]); t++ {
			for segments.Len(order[active-1]) <= t {
				active--
			}
			gates, cells, states := all.Part(0, active, 0, 4*hidden), all.Part(0, active, 4*hidden, hidden), all.Part(0, active, 5*hidden, hidden)
			recurrent := s.packed[2*direction+1]
			recurrent.Multiply(gates, states, 0, recurrent.Panels(), &w.Scratch)
			for j, i := range order[:active] {
				row := [2]int{int(segments[i]) + t, int(segments[i+1]) - 1 - t}[direction]
				m.Add(gates.Row(j), gates.Row(j), inputs[direction].Row(row))
				m.cell(gates.Row(j), cells.Row(j), states.Row(j))
				copy(y.Row(row)[direction*hidden:], states.Row(j))
			}
		}
	})
}

// cell updates one cell and its state, with tanh(x) as 2·σ(2x) - 1.
func (m *machine) cell(gates, cell, state []float32) {
	n := len(cell)
	in, forget, candidate, out := gates[:n], gates[n:2*n], gates[2*n:3*n], gates[3*n:]
	m.Add(candidate, candidate, candidate)
	m.Sigmoid(gates)
	for i := range cell {
		cell[i] = forget[i]*cell[i] + in[i]*(2*candidate[i]-1)
	}
	m.Add(state, cell, cell)
	m.Sigmoid(state)
	for i, v := range state {
		state[i] = out[i] * (2*v - 1)
	}
}
