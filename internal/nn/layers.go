// Package nn has the layers that models are built from. Parameters keep the names
// that they have in Hugging Face's and PyTorch's checkpoints.
package nn

import (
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

// Linear is a pretrained linear layer with a bias. Its result has out columns.
func (s Scope) Linear(x graph.Value, out int) graph.Value { return s.linear(x, out, true) }

func (s Scope) linear(x graph.Value, out int, hasBias bool) graph.Value {
	weight := s.Param(s.prefix+"weight", out, x.Cols())
	return x.Linear(weight, s.bias(out, hasBias))
}

// bias declares a pretrained layer's bias, or returns the zero Value if it has none.
func (s Scope) bias(width int, hasBias bool) graph.Value {
	if !hasBias {
		return graph.Value{}
	}
	return s.Param(s.prefix+"bias", width)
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
	return s.layerNorm(x, epsilon, true)
}

func (s Scope) layerNorm(x graph.Value, epsilon float64, hasBias bool) graph.Value {
	weight := s.Param(s.prefix+"weight", x.Cols())
	return x.LayerNorm(weight, s.bias(x.Cols(), hasBias), epsilon)
}

// NewBiLSTM applies a stack of randomly initialised bidirectional LSTMs to x, with dropout between
// the layers. The result is as wide as x.
func (s Scope) NewBiLSTM(x, segments graph.Value, layers int, dropout float64) graph.Value {
	width, hidden := x.Cols(), x.Cols()/2
	direction := func(suffix string) graph.LSTM {
		param := func(name string, shape ...int) graph.Value { return s.NewParam(s.prefix+name+suffix, hidden, shape...) }
		return graph.LSTM{
			Input:      param("weight_ih", 4*hidden, width),
			InputBias:  param("bias_ih", 4*hidden),
			Hidden:     param("weight_hh", 4*hidden, hidden),
			HiddenBias: param("bias_hh", 4*hidden),
		}
	}
	for layer := range layers {
		if layer > 0 {
			x = x.Dropout(dropout)
		}
		forward := direction(fmt.Sprintf("_l%d", layer))
		backward := direction(fmt.Sprintf("_l%d_reverse", layer))
		x = x.BiLSTM(segments, forward, backward)
	}
	return x
}
