package cpu

import (
	"context"
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
)

// A machine runs plans, one at a time.
type machine struct {
	*kernel.Set
	plans map[string]*plan
	crew  *crew

	buffers map[int][]float32
	spare   [2][]float32   // for use within one operation
	other   kernel.Weights // the right side of OpMatMul

	// These describe the current run.
	runs    int
	plan    *plan
	in      graph.Inputs
	values  []kernel.View // by node
	stretch []int         // nodes that work row by row on equally many rows, and have yet to run
}

func (m *machine) run(ctx context.Context, p *plan, in graph.Inputs, rows []int) (map[string]graph.Tensor, error) {
	m.runs, m.plan, m.in, m.values = m.runs+1, p, in, slices.Grow(m.values[:0], len(rows))[:len(rows)]
	defer func() {
		m.crew.dismiss()
		m.in, m.stretch = nil, m.stretch[:0]
		clear(m.values)
	}()
	for i := range p.steps {
		switch s := &p.steps[i]; {
		case s.Op == graph.OpFloats:
			m.values[i] = kernel.Dense(in[s.Name].(graph.Tensor).Data, s.Cols)
		case s.Op == graph.OpParam:
			m.values[i] = kernel.Dense(s.param.Data, s.Cols)
		case s.computes():
			if len(m.stretch) > 0 && (s.rows == nil || rows[i] != rows[m.stretch[0]]) {
				m.runStretch(ctx)
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if m.values[i] = kernel.Dense(m.buffer(s.buffer, rows[i]*s.Cols), s.Cols); rows[i] > 0 && s.rows != nil {
				m.stretch = append(m.stretch, i)
			} else if rows[i] > 0 {
				s.whole(m, s, m.values[i])
			}
		}
	}
	if m.runStretch(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	out := make(map[string]graph.Tensor, len(p.outputs))
	for name, i := range p.outputs {
		data := m.values[i].Data
		if !p.steps[i].computes() {
			data = slices.Clone(data)
		}
		out[name] = graph.Matrix(data, p.steps[i].Cols)
	}
	return out, nil
}

// runStretch gives each core its own rows through all the stretch, which in a transformer is
// from one attention to the next, so that no value moves between cores. Every core then reads
// every weight, which only pays with enough rows.
func (m *machine) runStretch(ctx context.Context) {
	defer func() { m.stretch = m.stretch[:0] }()
	const cachedWords, leastCached, least, most = 1 << 20, 4, 48, 120
	rows, words, workers := 0, 0, len(m.crew.workers)
	for _, i := range m.stretch {
		if rows = m.values[i].Rows; m.plan.steps[i].Op == graph.OpLinear {
			words += m.plan.steps[i].packed[0].Steps() * m.plan.steps[i].Cols
		}
	}
	each := func(blocks int, nodes ...int) {
		m.crew.each(blocks, func(block int, w *worker) {
			for i := 0; i < len(nodes) && ctx.Err() == nil; i++ {
				s := &m.plan.steps[nodes[i]]
				s.rows(m, s, m.values[nodes[i]], share(rows, block, blocks), w)
			}
		})
	}
	if rows >= least*workers || words > 0 && words <= cachedWords && rows >= leastCached*workers {
		each(roundUp((rows+most-1)/most, workers), m.stretch...)
		return
	}
	for _, i := range m.stretch {
		if s := &m.plan.steps[i]; s.Op == graph.OpLinear {
			m.byColumns(m.values[i], s.Args[0], s.packed[0], s.gelu)
		} else {
			each(m.crew.worthwhile(m.values[i]), i)
		}
	}
}

func (m *machine) buffer(id, size int) []float32 {
	if id == fresh {
		return make([]float32, size)
	}
	m.buffers[id] = kernel.Resize(m.buffers[id], size)
	return m.buffers[id]
}

// scratch returns one of the spare buffers as a matrix.
func (m *machine) scratch(i, rows, cols int) kernel.View {
	m.spare[i] = kernel.Resize(m.spare[i], rows*cols)
	return kernel.Dense(m.spare[i], cols)
}

func (m *machine) arg(s *step, place int) kernel.View { return m.values[s.Args[place]] }

func (m *machine) input(s *step, place int) graph.Input {
	return m.in[m.plan.steps[s.Args[place]].Name]
}

func (m *machine) segments(s *step, place int) graph.Segments {
	return m.input(s, place).(graph.Segments)
}
