package cpu

import (
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
)

// A direction is one half of a BiLSTM.
type direction struct {
	backward  bool
	inputs    kernel.View     // each row's part of the gates: [rows, 4·hidden]
	recurrent *kernel.Weights // gives the last state's part of the gates
	states    kernel.View     // this half's columns of the result: [rows, hidden]
}

// biLSTM sets y to the states of a bidirectional LSTM. It first multiplies all rows by the input
// weights, and then gives each task one direction of some of the sequences.
func biLSTM(m *machine, s *step, y kernel.View) {
	segments := m.segments(s, 1)
	hidden := s.Cols / 2
	var directions [2]direction
	for i := range directions {
		directions[i] = direction{
			backward:  i == 1,
			inputs:    m.scratch(i, y.Rows, 4*hidden),
			recurrent: s.packed[2*i+1],
			states:    y.Part(0, y.Rows, i*hidden, hidden),
		}
		m.multiplyByColumns(directions[i].inputs, s.Args[0], s.packed[2*i], false)
	}
	groups := min(segments.Count(), divideUp(m.pool.size(), 2)) // of sequences
	m.pool.each(2*groups, func(task int, w *worker) {
		m.recur(directions[task%2], longestFirst(segments, task/2, groups), w)
	})
}

// longestFirst returns the row ranges of sequences first, first+stride and so on, sorted with the
// longest first.
func longestFirst(segments graph.Segments, first, stride int) []span {
	var sequences []span
	for i := first; i < segments.Count(); i += stride {
		sequences = append(sequences, rowsOf(segments, i))
	}
	slices.SortFunc(sequences, func(a, b span) int { return b.length() - a.length() })
	return sequences
}

// recur runs one direction of the LSTM over several sequences together, a time step at a time, and
// fills their rows of d.states. The sequences must come longest first, so that the unfinished ones
// are always the first rows of the working memory.
func (m *machine) recur(d direction, sequences []span, w *worker) {
	hidden := d.states.Cols
	memory := w.matrix(len(sequences), 6*hidden)
	clear(memory.Data)
	active := len(sequences)
	for t := range sequences[0].length() {
		for sequences[active-1].length() <= t {
			active--
		}
		gates := memory.Part(0, active, 0, 4*hidden)
		cells := memory.Part(0, active, 4*hidden, hidden)
		states := memory.Part(0, active, 5*hidden, hidden)
		d.recurrent.Multiply(gates, states, 0, d.recurrent.Panels(), &w.Scratch)
		for i, rows := range sequences[:active] {
			row := rows.start + t
			if d.backward {
				row = rows.end - 1 - t
			}
			m.Add(gates.Row(i), gates.Row(i), d.inputs.Row(row))
			m.cell(gates.Row(i), cells.Row(i), states.Row(i))
			copy(d.states.Row(row), states.Row(i))
		}
	}
}

// cell advances one sequence by an LSTM step: it updates cell and state from the gates'
// pre-activations, which it overwrites. It computes tanh(x) as 2·σ(2x) - 1, to use the sigmoid
// kernel.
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
