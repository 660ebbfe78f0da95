package erctest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
)

type trainingSuite struct{ graph.TrainingBackend }

func (b trainingSuite) checks() []check {
	return []check{
		{name: "gradients", run: b.gradients},
		{name: "gradients with dropout", run: b.dropoutGradients},
		{name: "training", run: b.step},
	}
}

// gradientBatches has short sequences and a long one, for which a backend may have other kernels.
var gradientBatches = [][]int{{3, 0, 7, 1}, {19, 2}}

// A lossSample has an entry for each operation, with a loss that depends on all its result.
// The operands are parameters, so that each of them has a gradient.
type lossSample struct {
	sample
	in graph.Inputs
}

// An exampleFunc is [everyOperation] or a function like it.
type exampleFunc func(s nn.Scope, floats floatsFunc, cols int, dropout float64) map[string]graph.Value

func newLossSample(examples exampleFunc, lengths []int, dropout float64) (lossSample, error) {
	const cols = 8
	in := sampleInputs(cols, lengths)
	operands := graph.WeightMap{}
	build := func(outputs func(s nn.Scope, entry string, y graph.Value) map[string]graph.Value) (sample, error) {
		s := nn.Root(new(graph.Builder))
		asParam := func(name string, _ int) graph.Value {
			operands[name] = in[name].(graph.Tensor)
			return s.Param(name, operands[name].Shape...)
		}
		for entry, y := range examples(s, asParam, cols, dropout) {
			s.Entry(entry, outputs(s, entry, y))
		}
		return finishSample(s, operands, cols)
	}

	// A first program, with no losses, tells the shape of each result.
	plain, err := build(func(_ nn.Scope, _ string, y graph.Value) map[string]graph.Value {
		return map[string]graph.Value{"y": y}
	})
	if err != nil {
		return lossSample{}, err
	}
	for entry, e := range plain.program.Entries {
		rows, err := plain.program.Rows(entry, in)
		if err != nil {
			return lossSample{}, err
		}
		y := e.Outputs["y"]
		feedWeightedSum(in, entry, rows[y], e.Nodes[y].Cols)
	}
	withLosses, err := build(func(s nn.Scope, entry string, y graph.Value) map[string]graph.Value {
		return map[string]graph.Value{graph.Loss: weightedSum(s, entry, y)}
	})
	return lossSample{sample: withLosses, in: in}, err
}

// weightedSum adds up y's values, each times a random factor.
func weightedSum(s nn.Scope, name string, y graph.Value) graph.Value {
	weighted := y.Mul(s.Floats(name+": factors", y.Cols()))
	columnSums := weighted.SegmentSum(s.Segments(name + ": all rows"))
	return columnSums.MatMul(s.Floats(name+": ones", y.Cols()), 1)
}

func feedWeightedSum(in graph.Inputs, name string, rows, cols int) {
	in[name+": factors"] = randomMatrix(rand.New(rand.NewPCG(1, 1)), rows, cols)
	in[name+": all rows"] = graph.Segments{0, int32(rows)}
	in[name+": ones"] = graph.Matrix(slices.Repeat([]float32{1}, cols), cols)
}

// backward returns an entry's loss and the gradient of each parameter that it reads. It
// leaves the trainer's gradients at zero.
func (s lossSample) backward(ctx context.Context, trainer graph.Trainer, entry string) (float64, graph.WeightMap, error) {
	if err := trainer.Accumulate(ctx, entry, s.in, 1); err != nil {
		return 0, nil, err
	}
	gradients := graph.WeightMap{}
	for _, n := range s.program.Entries[entry].Nodes {
		if n.Op != graph.OpParam {
			continue
		}
		gradient, err := trainer.Read(ctx, graph.Gradient, n.Name)
		if err != nil {
			return 0, nil, err
		}
		gradients[n.Name] = gradient
		zeros := graph.Tensor{Shape: gradient.Shape, Data: make([]float32, len(gradient.Data))}
		if err := trainer.Write(ctx, graph.Gradient, n.Name, zeros); err != nil {
			return 0, nil, err
		}
	}
	losses, err := trainer.Losses(ctx)
	return losses[graph.Loss], gradients, err
}

// checkEntries trains a sample, and returns the fault that verify finds in each entry.
func (b trainingSuite) checkEntries(ctx context.Context, s lossSample, verify func(entry string, loss float64, gradients graph.WeightMap) error) error {
	trainer, err := b.Train(ctx, s.program, s.weights)
	if err != nil {
		return err
	}
	var faults []error
	for _, entry := range slices.Sorted(maps.Keys(s.program.Entries)) {
		loss, gradients, err := s.backward(ctx, trainer, entry)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", entry, err))
			break // the trainer is only good for closing
		}
		if err := verify(entry, loss, gradients); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", entry, err))
		}
	}
	faults = append(faults, trainer.Close())
	return errors.Join(faults...)
}

func (b trainingSuite) gradients(ctx context.Context) error {
	for _, lengths := range gradientBatches {
		s, err := newLossSample(everyOperation, lengths, 0)
		if err != nil {
			return err
		}
		if err := b.checkEntries(ctx, s, s.matchFiniteDifferences); err != nil {
			return fmt.Errorf("on sequences of %v rows: %w", lengths, err)
		}
	}
	return nil
}

// matchFiniteDifferences moves each parameter a little in some random directions. The slope
// of the reference's loss must be the dot product of the direction and the gradient.
func (s lossSample) matchFiniteDifferences(entry string, _ float64, gradients graph.WeightMap) error {
	const directions, step = 3, 1e-6
	random := rand.New(rand.NewPCG(2, 2))
	weights := fromWeights(s.weights)
	for _, name := range slices.Sorted(maps.Keys(gradients)) {
		start := weights[name]
		rows, cols := len(start), len(start[0])
		gradient := fromTensor(gradients[name])
		allowed := 1e-3 * max(1, math.Sqrt(innerProduct(gradient, gradient)))
		for range directions {
			direction := fromTensor(randomMatrix(random, rows, cols))
			lossAt := func(distance float64) float64 {
				moved := maps.Clone(weights)
				moved[name] = newMatrix(rows, cols, func(i, j int) float64 { return start[i][j] + distance*direction[i][j] })
				return reference(s.program.Entries[entry], moved, s.in)[graph.Loss][0][0]
			}
			want := (lossAt(step) - lossAt(-step)) / (2 * step)
			got := innerProduct(gradient, direction)
			if !near(got, want, allowed) {
				return fmt.Errorf("the gradient of %s gives a slope of %g, and finite differences %g", name, got, want)
			}
		}
	}
	return nil
}

func innerProduct(a, b matrix) float64 {
	return sum(len(a), func(i int) float64 { return dot(a[i], b[i]) })
}

// everyDropout has the operations that drop values. Each result is linear in x.
func everyDropout(s nn.Scope, floats floatsFunc, cols int, dropout float64) map[string]graph.Value {
	x, other := floats("x", cols), floats("other", cols)
	self := graph.Attention{Queries: s.Segments("segments"), Keys: s.Segments("segments"), Heads: heads, Dropout: dropout}
	windowed := self
	windowed.Window = 2
	return map[string]graph.Value{
		"dropout":            x.Dropout(dropout),
		"attention":          other.Attention(other, x, self),
		"windowed attention": other.Attention(other, x, windowed),
	}
}

// dropoutGradients checks that the backward pass drops what the forward pass did. The reference
// cannot know what that was. But the loss is linear in x, so its difference from the loss at
// x = 0, which is 0, must be the dot product of x and its gradient.
func (b trainingSuite) dropoutGradients(ctx context.Context) error {
	for _, lengths := range gradientBatches {
		s, err := newLossSample(everyDropout, lengths, 0.5)
		if err != nil {
			return err
		}
		weights := fromWeights(s.weights)
		err = b.checkEntries(ctx, s, func(entry string, loss float64, gradients graph.WeightMap) error {
			const allowed = 1e-3
			undropped := reference(s.program.Entries[entry], weights, s.in)[graph.Loss][0][0]
			if near(loss, undropped, allowed) {
				return errors.New("it dropped nothing")
			}
			implied := innerProduct(fromTensor(gradients["x"]), weights["x"])
			return expect(near(implied, loss, allowed), "the gradient implies a loss of %g, but it was %g", implied, loss)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// step learns w from the loss 3·w₀ - 4·w₁, so Adam's first step moves each by the rate.
func (b trainingSuite) step(ctx context.Context) (err error) {
	var builder graph.Builder
	loss := builder.Floats("x", 2).Linear(builder.Param("w", 1, 2), graph.Value{})
	builder.Entry("train", map[string]graph.Value{graph.Loss: loss})
	p, err := builder.Program()
	if err != nil {
		return err
	}
	trainer, err := b.Train(ctx, p, graph.WeightMap{"w": graph.Matrix([]float32{1, 2}, 2)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, trainer.Close()) }()

	in := graph.Inputs{"x": graph.Matrix([]float32{3, -4}, 2)}
	for seed := range uint64(2) {
		if err := trainer.Accumulate(ctx, "train", in, seed); err != nil {
			return err
		}
	}
	if err := slotsHold(ctx, trainer, map[graph.Slot][]float64{graph.Gradient: {6, -8}}); err != nil {
		return err
	}
	losses, err := trainer.Losses(ctx)
	if err != nil {
		return err
	}
	if losses[graph.Loss] != -10 {
		return fmt.Errorf("the losses are %v, want -10", losses)
	}

	group := graph.Group{Rate: 0.1, Decay: 1, Params: []string{"w"}}
	update := graph.AdamW{Step: 1, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Clip: 1, Groups: []graph.Group{group}}
	if err := trainer.Step(ctx, update); err != nil {
		return err
	}
	return slotsHold(ctx, trainer, map[graph.Slot][]float64{
		graph.Weight:      {0.8, 1.9},
		graph.FirstMoment: {0.06, -0.08},
		graph.Gradient:    {0, 0},
	})
}

// slotsHold checks some slots of the parameter w.
func slotsHold(ctx context.Context, trainer graph.Trainer, want map[graph.Slot][]float64) error {
	for slot, values := range want {
		t, err := trainer.Read(ctx, slot, "w")
		if err != nil {
			return err
		}
		if err := agree(t, matrix{values}, len(values), floatTolerance); err != nil {
			return fmt.Errorf("slot %d: %w", slot, err)
		}
	}
	return nil
}
