package cpu

import (
	"math"
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
)

// attention takes one head of one sequence at a time, with no padding.
func attention(m *machine, s *step, y kernel.View) {
	queries, keys, width := m.segments(s, 3), m.segments(s, 4), s.Cols/s.Heads
	factor := float32(1 / math.Sqrt(float64(width)))
	m.crew.each(queries.Count()*s.Heads, func(task int, w *worker) {
		i, head := task/s.Heads, task%s.Heads
		if queries.Len(i) == 0 {
			return
		}
		firstKey, count := int(keys[i]), keys.Len(i)
		w.keys.Pack(m.Set, m.arg(s, 1).Part(firstKey, firstKey+count, head*width, width), nil)
		w.values.PackColumns(m.Set, m.arg(s, 2).Part(firstKey, firstKey+count, head*width, width))

		const block = 48 // queries whose scores stay in the nearest cache
		for start, last := int(queries[i]), int(queries[i+1]); start < last; start += block {
			end, padded := min(start+block, last), roundUp(count, kernel.Widest)
			w.scores = kernel.Resize(w.scores, (end-start)*padded)
			scores := kernel.Dense(w.scores, padded)
			w.keys.Multiply(scores, m.arg(s, 0).Part(start, end, head*width, width), 0, w.keys.Panels(), &w.Scratch)
			for j := range scores.Rows {
				row, seen := scores.Row(j), count
				if s.Causal {
					seen = start + j - firstKey + 1
				}
				for key := 0; len(s.Args) > 5 && key < seen; key++ {
					row[key] += m.arg(s, 5).Row(firstKey + key)[head] / factor
				}
				for key := seen; key < roundUp(seen, kernel.Lanes); key++ {
					row[key] = -math.MaxFloat32
				}
				m.Softmax(row[:roundUp(seen, kernel.Lanes)], factor)
				clear(row[seen:count])
			}
			w.values.Multiply(y.Part(start, end, head*width, width), scores, 0, w.values.Panels(), &w.Scratch)
		}
	})
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// biLSTM steps all sequences together, the longest first, so that those still going are the
// first rows of the state.
func biLSTM(m *machine, s *step, y kernel.View) {
	x, segments, hidden := m.arg(s, 0), m.segments(s, 1), s.Cols/2
	order := make([]int, segments.Count())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return segments.Len(b) - segments.Len(a) })
	inputs, gates := m.scratch(0, x.Rows, 4*hidden), m.scratch(1, len(order), 4*hidden)
	states, cells := m.scratch(2, len(order), hidden), m.scratch(3, len(order), hidden)
	for direction := range 2 {
		m.multiply(inputs, x, s.Args[0], s.packed[2*direction], false)
		clear(states.Data)
		clear(cells.Data)
		for t, active := 0, len(order); t < segments.Len(order[0]); t++ {
			for segments.Len(order[active-1]) <= t {
				active--
			}
			going := gates.Part(0, active, 0, gates.Cols)
			m.multiply(going, states.Part(0, active, 0, hidden), -1, s.packed[2*direction+1], false)
			m.crew.rows(going, func(j int, _ *worker) {
				row := int(segments[order[j]]) + t
				if direction == 1 {
					row = int(segments[order[j]+1]) - 1 - t
				}
				m.Add(going.Row(j), going.Row(j), inputs.Row(row))
				m.cell(going.Row(j), cells.Row(j), states.Row(j))
				copy(y.Row(row)[direction*hidden:], states.Row(j))
			})
		}
	}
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
