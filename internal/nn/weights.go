package nn

import (
	"errors"
	"fmt"
	"strings"

	"github.com/erc/erc/backend/graph"
)

// aliased wraps w so that it looks for a weight under each of names(name) in turn.
func aliased(w graph.Weights, names func(string) []string) graph.Weights {
	return graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		for _, key := range names(name) {
			if t, err := w.Tensor(key); !errors.Is(err, graph.ErrNoWeight) {
				return t, err
			}
		}
		return graph.Tensor{}, fmt.Errorf("%w %s: use a whole checkpoint that matches its config.json", graph.ErrNoWeight, name)
	})
}

// unstacked wraps w so that it can read the parts of a linear layer that a checkpoint stacks into
// one matrix. If w lacks LAYER.PART.weight, it gives that part's rows of LAYER.weight, and
// likewise for the bias.
func unstacked(w graph.Weights, layer string, parts ...string) graph.Weights {
	return graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		t, err := w.Tensor(name)
		if !errors.Is(err, graph.ErrNoWeight) {
			return t, err
		}
		for i, part := range parts {
			if before, after, ok := strings.Cut(name, "."+layer+"."+part+"."); ok {
				return readPart(w, before+"."+layer+"."+after, i, len(parts))
			}
		}
		return t, err
	})
}

// readPart divides a tensor's rows into equal parts, and returns part i.
func readPart(w graph.Weights, name string, i, parts int) (graph.Tensor, error) {
	stack, err := w.Tensor(name)
	if err != nil {
		return graph.Tensor{}, err
	}
	if len(stack.Shape) == 0 || stack.Shape[0]%parts != 0 {
		return graph.Tensor{}, fmt.Errorf("weight %s has shape %v, which is not %d equal parts", name, stack.Shape, parts)
	}
	rows := stack.Shape[0] / parts
	return stack.Slice(i*rows, (i+1)*rows), nil
}
