package cpu

import (
	"math"

	"github.com/erc/erc/backend/cpu/internal/kernel"
)

// attention takes one head of one sequence at a time, with no padding.
func attention(m *machine, s *step, y kernel.View) {
	queries := m.segments(s, 3)
	groups := min(s.Heads, len(m.crew.workers)) // of heads
	m.crew.each(queries.Count()*groups, func(task int, w *worker) {
		for heads := share(s.Heads, task%groups, groups); heads.start < heads.end && queries.Len(task/groups) > 0; heads.start++ {
			m.attend(s, y, task/groups, heads.start, w)
		}
	})
}

func (m *machine) attend(s *step, y kernel.View, i, head int, w *worker) {
	queries, keys, width := m.segments(s, 3), m.segments(s, 4), s.Cols/s.Heads
	factor := float32(1 / math.Sqrt(float64(width)))
	firstKey, count := int(keys[i]), keys.Len(i)
	w.keys.Pack(m.Set, m.arg(s, 1).Part(firstKey, firstKey+count, head*width, width), nil)
	w.values.PackColumns(m.Set, m.arg(s, 2).Part(firstKey, firstKey+count, head*width, width))

	const block = 48 // queries whose scores stay in the nearest cache
	for start, last := int(queries[i]), int(queries[i+1]); start < last; start += block {
		end := min(start+block, last)
		scores := w.matrix(end-start, roundUp(count, kernel.Widest))
		w.keys.Multiply(scores, m.arg(s, 0).Part(start, end, head*width, width), 0, w.keys.Panels(), &w.Scratch)
		seen := func(j int) int { // by query j of the block
			if s.Causal {
				return start + j - firstKey + 1
			}
			return count
		}
		for j := range scores.Rows {
			row := scores.Row(j)[:roundUp(seen(j), kernel.Lanes)]
			for key := 0; len(s.Args) > 5 && key < seen(j); key++ {
				row[key] += m.arg(s, 5).Row(firstKey + key)[head] / factor
			}
			for key := seen(j); key < len(row); key++ {
				row[key] = -math.MaxFloat32
			}
		}
		for j := range scores.Rows { // apart from those stores, which would stall it
			m.Softmax(scores.Row(j)[:roundUp(seen(j), kernel.Lanes)], factor)
			clear(scores.Row(j)[seen(j):count])
		}
		w.values.Multiply(y.Part(start, end, head*width, width), scores, 0, w.values.Panels(), &w.Scratch)
	}
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
