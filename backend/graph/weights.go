package graph

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
)

// ErrNoWeight is wrapped by [Weights] for a name that it does not have.
var ErrNoWeight = errors.New("missing weight")

// ErrNotFinite is wrapped when a weight, a loss or a score is infinite or NaN.
var ErrNotFinite = errors.New("a value is not finite")

// Weights yields one tensor at a time, so that loading never holds a second copy
// of a model. The caller must not change the tensor.
type Weights interface {
	Tensor(name string) (Tensor, error)
}

// FreshWeights make a new tensor for each call, as a file does. A backend can keep such a
// tensor without copying it, which matters for a large table.
type FreshWeights interface {
	Weights
	// Fresh does nothing but mark the type.
	Fresh()
}

// WeightsFunc adapts a function to [Weights].
type WeightsFunc func(name string) (Tensor, error)

// Tensor calls f.
func (f WeightsFunc) Tensor(name string) (Tensor, error) { return f(name) }

// WeightMap holds weights in memory.
type WeightMap map[string]Tensor

// Tensor implements [Weights].
func (m WeightMap) Tensor(name string) (Tensor, error) {
	t, ok := m[name]
	if !ok {
		return Tensor{}, fmt.Errorf("%w %s", ErrNoWeight, name)
	}
	return t, nil
}

// Read fetches p from w as float32, and checks its shape.
func (p Param) Read(w Weights) (Tensor, error) {
	t, err := p.ReadStored(w)
	if err != nil {
		return Tensor{}, err
	}
	return t.Widen(), nil
}

// ReadStored is like Read, but leaves the weight in the [Encoding] that it was stored in.
func (p Param) ReadStored(w Weights) (Tensor, error) {
	t, err := w.Tensor(p.Name)
	if err != nil {
		return Tensor{}, err
	}
	if !slices.Equal(t.Shape, p.Shape) || !t.isWhole() {
		return Tensor{}, fmt.Errorf("weight %s has shape %v where the model needs %v", p.Name, t.Shape, p.Shape)
	}
	return t, nil
}

// WithNew returns weights that read from w, but draw random values for any parameter of p that is
// marked New and missing from w. The values depend only on the name and the seed.
func WithNew(p *Program, w Weights, seed uint64) Weights {
	return WeightsFunc(func(name string) (Tensor, error) {
		t, err := w.Tensor(name)
		if !errors.Is(err, ErrNoWeight) {
			return t, err
		}
		i := slices.IndexFunc(p.Params, func(p Param) bool { return p.New && p.Name == name })
		if i < 0 {
			return t, err
		}
		return p.Params[i].draw(seed), nil
	})
}

// draw returns values for p, uniform within ±p.Bound and determined by the seed and p's name.
func (p Param) draw(seed uint64) Tensor {
	name := fnv.New64a()
	name.Write([]byte(p.Name))
	random := rand.New(rand.NewPCG(seed, name.Sum64()))
	data := make([]float32, Size(p.Shape))
	for i := range data {
		data[i] = float32((2*random.Float64() - 1) * p.Bound)
	}
	return Tensor{Shape: p.Shape, Data: data}
}
