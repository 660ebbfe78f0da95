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
	spare   [4][]float32   // for use within one operation
	other   kernel.Weights // the right side of OpMatMul
	bytes   kernel.View    // the left side of an int8 product

	// These describe the current run.
	plan      *plan
	in        graph.Inputs
	values    []kernel.View // by node
	quantised int           // the node that bytes holds
}

func (m *machine) run(ctx context.Context, p *plan, in graph.Inputs, rows []int) (map[string]graph.Tensor, error) {
	if m.buffers == nil {
		m.buffers = map[int][]float32{}
	}
	m.plan, m.in, m.values, m.quantised = p, in, slices.Grow(m.values[:0], len(rows))[:len(rows)], -1
	defer func() {
		m.crew.dismiss()
		m.in = nil
		clear(m.values)
	}()
	for i := range p.steps {
		switch s := &p.steps[i]; {
		case s.Op == graph.OpFloats:
			m.values[i] = kernel.Dense(in[s.Name].(graph.Tensor).Data, s.Cols)
		case s.Op == graph.OpParam:
			m.values[i] = kernel.Dense(s.param.Data, s.Cols)
		case s.do != nil:
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if m.values[i] = kernel.Dense(m.buffer(s.buffer, rows[i]*s.Cols), s.Cols); rows[i] > 0 {
				s.do(m, s, m.values[i])
			}
		}
	}
	out := make(map[string]graph.Tensor, len(p.outputs))
	for name, i := range p.outputs {
		data := m.values[i].Data
		if p.steps[i].do == nil {
			data = slices.Clone(data)
		}
		out[name] = graph.Matrix(data, p.steps[i].Cols)
	}
	return out, ctx.Err()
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
