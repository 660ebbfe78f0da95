package cpu

import (
	"context"
	"maps"
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/parallel"
)

// compile plans every entry, and then reads the weights that the plans need.
func compile(ctx context.Context, set *kernel.Set, a *arena, p *graph.Program, w graph.Weights) (map[string]*plan, error) {
	l := &loader{
		arena:    a,
		params:   map[string]graph.Param{},
		packed:   map[product]*kernel.Weights{},
		unpacked: map[string][]*step{},
	}
	for _, param := range p.Params {
		l.params[param.Name] = param
	}
	plans := map[string]*plan{}
	for name, e := range p.Entries {
		plans[name] = newPlan(e, l)
	}
	// Packing makes garbage, which is collected sooner while the tables are not yet on the heap.
	if err := l.readPacked(ctx, set, w); err != nil {
		return nil, err
	}
	if err := l.readUnpacked(w, p.Roles()); err != nil {
		return nil, err
	}
	return plans, nil
}

// A product names the parameters of x·weightᵀ + bias.
type product struct {
	weight, bias string
	widen        bool // compute in float32, however the weight is stored
}

// A loader keeps one copy of each weight in each form, however many steps use it.
type loader struct {
	arena    *arena
	params   map[string]graph.Param
	packed   map[product]*kernel.Weights
	unpacked map[string][]*step // the steps that need each parameter
}

// needPacked registers a product and returns its weights, which are empty until readPacked fills
// them. Steps with the same product share them.
func (l *loader) needPacked(p product) *kernel.Weights {
	if l.packed[p] == nil {
		l.packed[p] = &kernel.Weights{Reserve: l.arena.reserve}
	}
	return l.packed[p]
}

// needUnpacked registers an OpParam step, so that readUnpacked will set its tensor.
func (l *loader) needUnpacked(s *step) { l.unpacked[s.Name] = append(l.unpacked[s.Name], s) }

// readUnpacked reads the parameters registered by needUnpacked and gives each to its steps.
func (l *loader) readUnpacked(w graph.Weights, roles map[string]graph.Role) error {
	for name, steps := range l.unpacked {
		t, err := l.params[name].ReadStored(w)
		if err != nil {
			return err
		}
		if roles[name]&graph.Other != 0 { // only OpSelect decodes rows as it reads them
			t = t.Widen()
		}
		if _, fresh := w.(graph.FreshWeights); !fresh {
			t = t.Clone()
		}
		for _, s := range steps {
			s.param = t
		}
	}
	return nil
}

// readPacked reads and packs the weights registered by needPacked. It reads a few at a time to
// save memory, and packs those in parallel.
func (l *loader) readPacked(ctx context.Context, set *kernel.Set, w graph.Weights) error {
	const batchSize = 8
	for batch := range slices.Chunk(slices.Collect(maps.Keys(l.packed)), batchSize) {
		var weights, biases [batchSize]graph.Tensor
		for i, p := range batch {
			var err error
			weights[i], biases[i], err = l.readProduct(w, p)
			if err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		parallel.Each(len(batch), 1, func(i int) { l.packed[batch[i]].PackStored(set, weights[i], biases[i].Data) })
	}
	return nil
}

func (l *loader) readProduct(w graph.Weights, p product) (weight, bias graph.Tensor, err error) {
	weight, err = l.params[p.weight].ReadStored(w)
	if err != nil {
		return graph.Tensor{}, graph.Tensor{}, err
	}
	if p.widen {
		weight = weight.Widen()
	}
	if p.bias == "" {
		return weight, graph.Tensor{}, nil
	}
	bias, err = l.params[p.bias].Read(w)
	return weight, bias, err
}
