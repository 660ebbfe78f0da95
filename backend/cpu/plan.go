package cpu

import (
	"context"
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/parallel"
)

// A plan is an entry, ready to run.
type plan struct {
	steps   []step // by node
	outputs map[string]int
}

type step struct {
	graph.Node
	operation
	buffer int // for the result, or fresh

	param  graph.Tensor      // of OpParam, unless it is only ever packed
	packed []*kernel.Weights // of OpLinear and OpBiLSTM
	gelu   bool              // an OpLinear that does its one reader's work too
}

// fresh is the buffer of an output, which the caller keeps.
const fresh = -1

// A product names the parameters of x·weightᵀ + bias.
type product struct {
	weight, bias string
	float        bool // even if the weight is stored in int8
}

// products returns those that a node computes, and the arguments that they stand for.
func products(e *graph.Entry, n graph.Node) (list []product, args []int) {
	name := func(place int) string {
		if place >= len(n.Args) {
			return ""
		}
		args = append(args, n.Args[place])
		return e.Nodes[n.Args[place]].Name
	}
	for _, places := range map[graph.Op][][2]int{graph.OpLinear: {{1, 2}}, graph.OpBiLSTM: {{2, 4}, {3, 5}, {6, 8}, {7, 9}}}[n.Op] {
		list = append(list, product{name(places[0]), name(places[1]), n.Op == graph.OpBiLSTM})
	}
	return list, args
}

type compiler struct {
	arena  *arena
	params map[string]graph.Param
	packed map[product]*kernel.Weights
	plain  map[string][]*step // the steps that need each parameter unpacked
}

func compile(ctx context.Context, set *kernel.Set, a *arena, p *graph.Program, w graph.Weights) (map[string]*plan, error) {
	c := compiler{a, map[string]graph.Param{}, map[product]*kernel.Weights{}, map[string][]*step{}}
	for _, param := range p.Params {
		c.params[param.Name] = param
	}
	plans := map[string]*plan{}
	for name, e := range p.Entries {
		plans[name] = c.plan(e)
	}
	return plans, c.read(ctx, set, p, w)
}

func (c compiler) plan(e *graph.Entry) *plan {
	p := &plan{steps: make([]step, len(e.Nodes)), outputs: e.Outputs}
	readers := make([]int, len(e.Nodes)) // that need a node's own value
	for _, output := range e.Outputs {
		readers[output]++
	}
	for i, n := range e.Nodes {
		p.steps[i] = step{Node: n, operation: operations[n.Op]}
		list, packedArgs := products(e, n)
		for _, product := range list {
			if c.packed[product] == nil {
				c.packed[product] = &kernel.Weights{Reserve: c.arena.reserve}
			}
			p.steps[i].packed = append(p.steps[i].packed, c.packed[product])
		}
		for _, arg := range n.Args {
			readers[arg]++
		}
		for _, arg := range packedArgs {
			readers[arg]--
		}
	}
	for i := range p.steps {
		if s := &p.steps[i]; s.Op == graph.OpParam && readers[i] > 0 {
			c.plain[s.Name] = append(c.plain[s.Name], s)
		}
	}
	p.assignBuffers(readers)
	return p
}

// assignBuffers reuses a buffer after its last reader. Dropout and GELU take over that of
// an argument that nothing else reads.
func (p *plan) assignBuffers(readers []int) {
	free, count := map[int][]int{}, 0 // by columns
	for i := range p.steps {
		s := &p.steps[i]
		if !s.computes() {
			continue
		}
		from := &p.steps[s.Args[0]]
		heir := from.computes() && readers[s.Args[0]] == 1 && s.LastUse < len(p.steps) &&
			(s.Op == graph.OpDropout || s.Op == graph.OpGELU && from.Op == graph.OpLinear)
		switch spare := free[s.Cols]; {
		case heir:
			s.buffer, s.rows, from.gelu = from.buffer, func(*machine, *step, kernel.View, rowRange, *worker) {}, s.Op == graph.OpGELU
			continue
		case s.LastUse == len(p.steps):
			s.buffer = fresh
		case len(spare) > 0:
			s.buffer, free[s.Cols] = spare[len(spare)-1], spare[:len(spare)-1]
		default:
			s.buffer, count = count, count+1
		}
		for _, arg := range slices.Compact(slices.Sorted(slices.Values(s.Args))) {
			if a := p.steps[arg]; a.computes() && a.LastUse == i {
				free[a.Cols] = append(free[a.Cols], a.buffer)
			}
		}
	}
}

// read fetches the parameters in turn, and packs a few at a time on all cores.
func (c compiler) read(ctx context.Context, set *kernel.Set, p *graph.Program, w graph.Weights) error {
	roles := p.Roles()
	for name, steps := range c.plain {
		t, err := c.params[name].ReadStored(w)
		if err != nil {
			return err
		}
		if roles[name]&graph.Other != 0 {
			t = t.Widen()
		}
		t.Data, t.Int8, t.Scales = slices.Clone(t.Data), slices.Clone(t.Int8), slices.Clone(t.Scales)
		for _, s := range steps {
			s.param = t
		}
	}
	var pending []func()
	flush := func() {
		parallel.Each(len(pending), 1, func(i int) { pending[i]() })
		pending = nil
	}
	defer flush()
	for product, packed := range c.packed {
		var bias graph.Tensor
		weight, err := c.params[product.weight].ReadStored(w)
		if product.float {
			weight = weight.Widen()
		}
		if err == nil && product.bias != "" {
			bias, err = c.params[product.bias].Read(w)
		}
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if pending = append(pending, func() { packed.PackStored(set, weight, bias.Data) }); len(pending) == 8 {
			flush()
		}
	}
	return nil
}
