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
	pool  *pool

	buffers   map[int][]float32
	spare     [2][]float32   // for use within one operation
	rightSide kernel.Weights // of OpMatMul

	// These describe the current run.
	runs   int
	plan   *plan
	in     graph.Inputs
	values []kernel.View // by node
	fused  []int         // nodes that work row by row on equally many rows, and have yet to run
}

// run computes a plan's outputs. rows has the number of rows of each node.
func (m *machine) run(ctx context.Context, p *plan, in graph.Inputs, rows []int) (map[string]graph.Tensor, error) {
	m.runs++
	m.plan = p
	m.in = in
	m.values = slices.Grow(m.values[:0], len(rows))[:len(rows)]
	defer m.endRun()

	for i := range p.steps {
		s := &p.steps[i]
		switch {
		case s.Op == graph.OpFloats:
			m.values[i] = kernel.Dense(in[s.Name].(graph.Tensor).Data, s.Cols)
		case s.Op == graph.OpParam:
			m.values[i] = kernel.Dense(s.param.Data, s.Cols)
		case s.computes():
			if err := m.compute(ctx, i, rows[i]); err != nil {
				return nil, err
			}
		}
	}
	m.runFused(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return m.outputs(), nil
}

// compute gives a node its buffer and runs it. A node that works row by row is only queued, for
// runFused to run with its neighbours.
func (m *machine) compute(ctx context.Context, node, rows int) error {
	s := &m.plan.steps[node]
	if len(m.fused) > 0 && (s.rows == nil || rows != m.values[m.fused[0]].Rows) {
		m.runFused(ctx)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	m.values[node] = kernel.Dense(m.buffer(s.buffer, rows*s.Cols), s.Cols)
	switch {
	case rows == 0:
	case s.rows != nil:
		m.fused = append(m.fused, node)
	default:
		s.whole(m, s, m.values[node])
	}
	return nil
}

func (m *machine) outputs() map[string]graph.Tensor {
	out := make(map[string]graph.Tensor, len(m.plan.outputs))
	for name, node := range m.plan.outputs {
		s := &m.plan.steps[node]
		data := m.values[node].Data
		if !s.computes() { // an input or a parameter, which the caller must not own
			data = slices.Clone(data)
		}
		out[name] = graph.Matrix(data, s.Cols)
	}
	return out
}

// endRun stops the workers and lets go of the caller's memory.
func (m *machine) endRun() {
	m.pool.stop()
	m.in = nil
	m.fused = m.fused[:0]
	clear(m.values)
}

// runFused runs the queued row-by-row nodes, which in a transformer are all those from one
// attention to the next. Given enough rows, each core takes its own rows through all the nodes, so
// that no value moves between cores. Otherwise the nodes run one after another.
func (m *machine) runFused(ctx context.Context) {
	if len(m.fused) == 0 {
		return
	}
	nodes := m.fused
	m.fused = m.fused[:0]

	const largestBlock = 120 // in rows
	rows := m.values[nodes[0]].Rows
	if m.worthFusing(nodes, rows) {
		blocks := roundUp(divideUp(rows, largestBlock), m.pool.size())
		m.runByRows(ctx, nodes, blocks)
		return
	}
	for i, node := range nodes {
		s := &m.plan.steps[node]
		if s.Op == graph.OpLinear {
			m.multiplyByColumns(m.values[node], s.Args[0], s.packed[0], s.gelu)
		} else {
			m.runByRows(ctx, nodes[i:i+1], m.pool.lightTasks(m.values[node]))
		}
	}
}

// worthFusing reports whether there are enough rows to divide among the cores, given that each
// core must then read all the nodes' weights. Fewer are needed if the weights fit in the cache.
func (m *machine) worthFusing(nodes []int, rows int) bool {
	const (
		cachedWords         = 1 << 20
		rowsPerCore         = 48
		rowsPerCoreIfCached = 4
	)
	words := 0
	for _, node := range nodes {
		s := &m.plan.steps[node]
		if s.Op == graph.OpLinear {
			words += s.packed[0].Steps() * s.Cols
		}
	}
	if words > 0 && words <= cachedWords {
		return rows >= rowsPerCoreIfCached*m.pool.size()
	}
	return rows >= rowsPerCore*m.pool.size()
}

// runByRows divides the rows into blocks, and takes each block through all the nodes.
func (m *machine) runByRows(ctx context.Context, nodes []int, blocks int) {
	m.pool.each(blocks, func(block int, w *worker) {
		rows := partition(m.values[nodes[0]].Rows, block, blocks)
		for _, node := range nodes {
			if ctx.Err() != nil {
				return
			}
			s := &m.plan.steps[node]
			s.rows(m, s, m.values[node], rows, w)
		}
	})
}

// buffer returns the reusable buffer with this id, resized, or new memory if id is fresh.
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

// input returns what the caller passed for the step's argument at place, which must be an input
// node.
func (m *machine) input(s *step, place int) graph.Input {
	return m.in[m.plan.steps[s.Args[place]].Name]
}

func (m *machine) segments(s *step, place int) graph.Segments {
	return m.input(s, place).(graph.Segments)
}
