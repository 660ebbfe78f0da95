// Package nn has the layers that models are built from. Parameters keep the names
// that they have in Hugging Face's and PyTorch's checkpoints.
package nn

import (
	"errors"
	"fmt"

	"github.com/erc/erc/backend/graph"
)

// A Scope declares parameters under a dotted prefix.
type Scope struct {
	*graph.Builder
	prefix string
}

// Root returns the scope with no prefix.
func Root(b *graph.Builder) Scope { return Scope{Builder: b} }

// In returns an inner scope.
func (s Scope) In(format string, args ...any) Scope {
	s.prefix += fmt.Sprintf(format, args...) + "."
	return s
}

// Linear is a pretrained linear layer.
func (s Scope) Linear(x graph.Value, out int) graph.Value {
	return x.Linear(s.Param(s.prefix+"weight", out, x.Cols()), s.Param(s.prefix+"bias", out))
}

// Table is a pretrained embedding table.
func (s Scope) Table(rows, width int) graph.Value { return s.Param(s.prefix+"weight", rows, width) }

// NewLinear is a linear layer that starts at random.
func (s Scope) NewLinear(x graph.Value, out int) graph.Value {
	return x.Linear(s.newWeight(x, out), s.NewParam(s.prefix+"bias", x.Cols(), out))
}

// NewProjection is NewLinear with no bias.
func (s Scope) NewProjection(x graph.Value, out int) graph.Value {
	return x.Linear(s.newWeight(x, out), graph.Value{})
}

func (s Scope) newWeight(x graph.Value, out int) graph.Value {
	return s.NewParam(s.prefix+"weight", x.Cols(), out, x.Cols())
}

// LayerNorm is a pretrained layer norm.
func (s Scope) LayerNorm(x graph.Value, epsilon float64) graph.Value {
	return x.LayerNorm(s.Param(s.prefix+"weight", x.Cols()), s.Param(s.prefix+"bias", x.Cols()), epsilon)
}

// NewBiLSTM is a stack that starts at random and keeps x's width, with dropout
// between its layers.
func (s Scope) NewBiLSTM(x, segments graph.Value, layers int, dropout float64) graph.Value {
	width, hidden := x.Cols(), x.Cols()/2
	direction := func(suffix string) graph.LSTM {
		param := func(name string, shape ...int) graph.Value { return s.NewParam(s.prefix+name+suffix, hidden, shape...) }
		return graph.LSTM{
			Input: param("weight_ih", 4*hidden, width), InputBias: param("bias_ih", 4*hidden),
			Hidden: param("weight_hh", 4*hidden, hidden), HiddenBias: param("bias_hh", 4*hidden),
		}
	}
	for layer := range layers {
		if layer > 0 {
			x = x.Dropout(dropout)
		}
		x = x.BiLSTM(segments, direction(fmt.Sprintf("_l%d", layer)), direction(fmt.Sprintf("_l%d_reverse", layer)))
	}
	return x
}

// aliased looks for a weight under each of its names in turn.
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
