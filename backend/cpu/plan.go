package cpu

import (
	"slices"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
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

	param       graph.Tensor      // of OpParam, unless it is only ever packed
	packed      []*kernel.Weights // of OpLinear and OpBiLSTM
	gelu        bool              // an OpLinear that also applies the GELU after it
	zeros       []float32         // the bias of an OpLayerNorm that has none
	frequencies []float32         // of OpRotary
}

// fresh is the buffer of an output, which the caller keeps.
const fresh = -1

func newStep(n graph.Node) step {
	s := step{Node: n, operation: operations[n.Op]}
	switch {
	case n.Op == graph.OpLayerNorm && len(n.Args) < 3:
		s.zeros = make([]float32, n.Cols)
	case n.Op == graph.OpRotary:
		s.frequencies = n.Frequencies()
	}
	return s
}

// newPlan turns an entry into steps and assigns their buffers. It also tells the loader which
// weights the steps need, and whether packed or not.
func newPlan(e *graph.Entry, l *loader) *plan {
	p := &plan{steps: make([]step, len(e.Nodes)), outputs: e.Outputs}
	readers := make([]int, len(e.Nodes)) // that need a node's value as it is, and not packed
	for _, output := range e.Outputs {
		readers[output]++
	}
	for i, n := range e.Nodes {
		p.steps[i] = newStep(n)
		for _, arg := range n.Args {
			readers[arg]++
		}
		for _, args := range productArgs(n) {
			// An LSTM's state is never quantised, so its weights are widened.
			key := product{weight: e.Nodes[args.weight].Name, widen: n.Op == graph.OpBiLSTM}
			readers[args.weight]--
			if args.bias != noBias {
				key.bias = e.Nodes[args.bias].Name
				readers[args.bias]--
			}
			p.steps[i].packed = append(p.steps[i].packed, l.needPacked(key))
		}
	}
	for i := range p.steps {
		if p.steps[i].Op == graph.OpParam && readers[i] > 0 {
			l.needUnpacked(&p.steps[i])
		}
	}
	p.assignBuffers(readers)
	return p
}

// weightAndBias are the nodes of a product's parameters.
type weightAndBias struct{ weight, bias int }

const noBias = -1

// productArgs returns the weight and bias of each linear layer within a node. The plan packs
// these ahead of time, into the layout that the kernels read.
func productArgs(n graph.Node) []weightAndBias {
	switch {
	case n.Op == graph.OpLinear && len(n.Args) > 2:
		return []weightAndBias{{weight: n.Args[1], bias: n.Args[2]}}
	case n.Op == graph.OpLinear:
		return []weightAndBias{{weight: n.Args[1], bias: noBias}}
	case n.Op == graph.OpBiLSTM:
		var products []weightAndBias
		// After the input and its segments come four parameters for each direction.
		const inputWeight, hiddenWeight, inputBias, hiddenBias = 0, 1, 2, 3
		for direction := range slices.Chunk(n.Args[2:], 4) {
			input := weightAndBias{weight: direction[inputWeight], bias: direction[inputBias]}
			hidden := weightAndBias{weight: direction[hiddenWeight], bias: direction[hiddenBias]}
			products = append(products, input, hidden)
		}
		return products
	default:
		return nil
	}
}

// assignBuffers chooses the buffer for each step's result, reusing one of the same width once its
// last reader has run. A step that can work in place shares its argument's buffer and does
// nothing.
func (p *plan) assignBuffers(readers []int) {
	free := map[int][]int{} // by columns
	count := 0
	for i := range p.steps {
		s := &p.steps[i]
		if !s.computes() {
			continue
		}
		if p.canWorkInPlace(s, readers) {
			source := &p.steps[s.Args[0]]
			source.gelu = s.Op == graph.OpGELU
			s.buffer = source.buffer
			s.rows = doNothing
			continue
		}
		spare := free[s.Cols]
		switch {
		case p.isOutput(s):
			s.buffer = fresh
		case len(spare) > 0:
			s.buffer = spare[len(spare)-1]
			free[s.Cols] = spare[:len(spare)-1]
		default:
			s.buffer = count
			count++
		}
		distinctArgs := slices.Compact(slices.Sorted(slices.Values(s.Args)))
		for _, arg := range distinctArgs {
			source := &p.steps[arg]
			if source.computes() && source.LastUse == i {
				free[source.Cols] = append(free[source.Cols], source.buffer)
			}
		}
	}
}

func (p *plan) isOutput(s *step) bool { return s.LastUse == len(p.steps) }

// canWorkInPlace reports whether s can take over the buffer of an argument that nothing else
// reads. Dropout is off, and a linear layer can apply GELU itself, so s then has no work left.
func (p *plan) canWorkInPlace(s *step, readers []int) bool {
	source := &p.steps[s.Args[0]]
	if !source.computes() || readers[s.Args[0]] != 1 || p.isOutput(s) {
		return false
	}
	return s.Op == graph.OpDropout || (s.Op == graph.OpGELU && source.Op == graph.OpLinear)
}

func doNothing(*machine, *step, kernel.View, span, *worker) {}
