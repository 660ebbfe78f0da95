package cpu

import (
	"math"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
)

// The places of attention's arguments.
const (
	queriesArg = iota
	keysArg
	valuesArg
	querySegmentsArg
	keySegmentsArg
	biasArg
)

// attention sets y to multi-head attention over a packed batch. Each task takes some of the heads
// of one sequence, so nothing is padded.
func attention(m *machine, s *step, y kernel.View) {
	queries, keys := m.segments(s, querySegmentsArg), m.segments(s, keySegmentsArg)
	groups := min(s.Heads, m.pool.size()) // of heads
	m.pool.each(queries.Count()*groups, func(task int, w *worker) {
		sequence := task / groups
		if queries.Len(sequence) == 0 {
			return
		}
		heads := partition(s.Heads, task%groups, groups)
		for index := heads.start; index < heads.end; index++ {
			h := head{machine: m, step: s, worker: w, index: index, width: s.Cols / s.Heads}
			h.attend(y, rowsOf(queries, sequence), rowsOf(keys, sequence))
		}
	})
}

// rowsOf returns the rows of sequence i.
func rowsOf(s graph.Segments, i int) span { return span{start: int(s[i]), end: int(s[i+1])} }

// A head is one head of an attention step, on one worker.
type head struct {
	machine      *machine
	step         *step
	worker       *worker
	index, width int
}

// part returns the head's columns of some rows.
func (h *head) part(v kernel.View, rows span) kernel.View {
	return v.Part(rows.start, rows.end, h.index*h.width, h.width)
}

// attend computes this head's attention for one sequence, a block of queries at a time, and writes
// it to the head's columns of y.
func (h *head) attend(y kernel.View, queries, keys span) {
	const blockSize = 48 // queries whose scores stay in the nearest cache
	m, s, w := h.machine, h.step, h.worker
	var packed span
	for start := queries.start; start < queries.end; start += blockSize {
		block := span{start: start, end: min(start+blockSize, queries.end)}
		reach := keys
		if s.Window > 0 { // the work then grows with the length, and not with its square
			reach = span{start: max(keys.start, block.start-s.Window), end: min(keys.end, block.end+s.Window)}
		}
		if reach != packed {
			w.keys.Pack(m.Set, h.part(m.arg(s, keysArg), reach), nil)
			w.values.PackColumns(m.Set, h.part(m.arg(s, valuesArg), reach))
			packed = reach
		}
		scores := w.matrix(block.length(), roundUp(reach.length(), kernel.Widest))
		w.keys.Multiply(scores, h.part(m.arg(s, queriesArg), block), 0, w.keys.Panels(), &w.Scratch)
		h.softmax(scores, block, reach)
		w.values.Multiply(h.part(y, block), scores, 0, w.values.Panels(), &w.Scratch)
	}
}

// softmax turns the dot products of some queries with some keys into attention weights.
func (h *head) softmax(scores kernel.View, queries, keys span) {
	factor := float32(1 / math.Sqrt(float64(h.width)))
	for i := range scores.Rows {
		query := queries.start + i
		seen := h.seen(query, keys)
		row := scores.Row(i)[:roundUp(seen.end, kernel.Lanes)]
		if len(h.step.Args) > biasArg {
			h.addBias(row[:seen.end], query, keys.start, factor)
		}
		mask(row[:seen.start])
		mask(row[seen.end:])
	}
	// This is a second loop because reading a vector just after those small stores would stall.
	for i := range scores.Rows {
		seen := h.seen(queries.start+i, keys)
		row := scores.Row(i)
		h.machine.Softmax(row[:roundUp(seen.end, kernel.Lanes)], factor)
		clear(row[:seen.start])
		clear(row[seen.end:keys.length()])
	}
}

// seen returns the range of keys that a query may attend to, given the causal mask or the window.
// The range is relative to keys.start.
func (h *head) seen(query int, keys span) span {
	own := query - keys.start
	switch {
	case h.step.Causal:
		return span{end: own + 1}
	case h.step.Window > 0:
		return span{start: max(0, own-h.step.Window), end: min(keys.length(), own+h.step.Window+1)}
	default:
		return span{end: keys.length()}
	}
}

// addBias adds the attention bias to one query's scores, which start at firstKey. It divides the
// bias by factor, since the softmax will multiply the whole score by that.
func (h *head) addBias(scores []float32, query, firstKey int, factor float32) {
	bias := h.machine.arg(h.step, biasArg)
	byDistance := h.step.Op == graph.OpRelativeAttention
	for i := range scores {
		row := firstKey + i
		if byDistance {
			row = int(h.step.Bucket(row - query))
		}
		scores[i] += bias.Data[row*bias.Stride+h.index] / factor
	}
}

// mask sets scores so low that the softmax gives them no weight.
func mask(scores []float32) {
	for i := range scores {
		scores[i] = -math.MaxFloat32
	}
}
