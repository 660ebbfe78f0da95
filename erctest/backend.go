package erctest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/erc/erc/backend/graph"
)

// Backend checks every operation against its definition, in float32 and with int8 weights,
// at odd sizes and with empty sequences. It then checks errors, ownership, cancelling,
// concurrent calls and Close, and for a [graph.TrainingBackend] a gradient and a step.
func Backend(t testing.TB, b graph.Backend) {
	t.Helper()
	s := backendSuite{b}
	checks := []check{
		{"float32", s.arithmetic(false, 1e-4)}, {"int8", s.arithmetic(true, 5e-2)},
		{"rows are independent", s.with(true, rowsAreIndependent)},
		{"loading", s.loading}, {"ownership", s.with(false, ownership)}, {"bad calls", s.with(false, badCalls)},
		{"concurrent calls and Close", s.with(false, concurrentClose)},
	}
	if trainer, ok := b.(graph.TrainingBackend); ok {
		checks = append(checks, check{"training", func(ctx context.Context) error { return training(ctx, trainer) }})
	}
	report(t, checks)
}

type backendSuite struct{ graph.Backend }

// A loaded is a sample on the backend.
type loaded struct {
	sample
	graph.Runner
}

func (b backendSuite) load(ctx context.Context, cols int, narrow bool, use func(context.Context, loaded) error) error {
	s, err := newSample(cols)
	if err != nil {
		return err
	}
	lent := graph.WeightMap{}
	for name, t := range s.weights {
		if narrow && len(t.Shape) == 2 {
			t = graph.Quantise(t)
		}
		s.weights[name], lent[name] = t, graph.Tensor{Shape: t.Shape, Data: slices.Clone(t.Data), Int8: slices.Clone(t.Int8), Scales: slices.Clone(t.Scales)}
	}
	r, err := b.Load(ctx, s.program, lent)
	if err != nil {
		return err
	}
	for _, t := range lent { // the backend must have its own copy by now
		clear(t.Data)
		clear(t.Int8)
	}
	return errors.Join(use(ctx, loaded{s, r}), r.Close())
}

func (b backendSuite) with(narrow bool, use func(context.Context, loaded) error) func(context.Context) error {
	return func(ctx context.Context) error { return b.load(ctx, 32, narrow, use) }
}

func (l loaded) verify(ctx context.Context, entry string, lengths []int, tolerance float64) error {
	e, in := l.program.Entries[entry], l.inputs(lengths)
	got, err := l.Run(ctx, entry, in)
	for name, want := range reference(e, l.weights, l.inputs(lengths)) {
		if err == nil {
			err = agree(got[name], want, e.Nodes[e.Outputs[name]].Cols, tolerance)
		}
	}
	if err := cmp.Or(err, expect(reflect.DeepEqual(in, l.inputs(lengths)), "it changed its inputs")); err != nil {
		return fmt.Errorf("%s, on %d columns and sequences of %v rows: %w", entry, l.cols, lengths, err)
	}
	return nil
}

func (b backendSuite) arithmetic(narrow bool, tolerance float64) func(context.Context) error {
	return func(ctx context.Context) error {
		faults := map[string]error{} // the first of each entry
		for _, cols := range []int{6, 64, 70} {
			faults["loading"] = cmp.Or(faults["loading"], b.load(ctx, cols, narrow, func(ctx context.Context, l loaded) error {
				for entry := range l.program.Entries {
					for i := 0; i < len(batches) && faults[entry] == nil; i++ {
						faults[entry] = l.verify(ctx, entry, batches[i], tolerance)
					}
				}
				return nil
			}))
		}
		return errors.Join(slices.Collect(maps.Values(faults))...)
	}
}

// rowsAreIndependent catches int8 that scales a whole batch at once.
func rowsAreIndependent(ctx context.Context, l loaded) error {
	in := l.inputs([]int{2})
	before, err := l.Run(ctx, "linear", in)
	in["x"].(graph.Tensor).Row(1)[0] = 1e4
	after, err2 := l.Run(ctx, "linear", in)
	if err := cmp.Or(err, err2); err != nil {
		return err
	}
	cols := len(before["y"].Row(0))
	return agree(graph.Matrix(after["y"].Row(0), cols), fromTensor(before["y"])[:1], cols, 1e-4)
}

func (b backendSuite) loading(ctx context.Context) error {
	try := func(spoil func(sample)) error {
		s, err := newSample(6)
		if err != nil {
			return err
		}
		spoil(s)
		r, err := b.Load(ctx, s.program, s.weights)
		if err == nil {
			_ = r.Close() // what counts is that it loaded
		}
		return err
	}
	return errors.Join(
		expect(b.Name() != "", "it has no name"),
		expectError(try(func(s sample) { delete(s.weights, "gain") }), graph.ErrNoWeight),
		expect(try(func(s sample) { s.weights["table"] = s.weights["alone"] }) != nil, "it takes a weight of the wrong shape"),
		expect(try(func(s sample) { s.program.Entries["gelu"].Nodes[1].Op = "unheard of" }) != nil, "it takes an unknown operation"),
	)
}

func ownership(ctx context.Context, l loaded) error {
	for entry, e := range l.program.Entries {
		in := l.inputs(batches[1])
		first, err := l.Run(ctx, entry, in)
		if err != nil {
			return err
		}
		clear(in["x"].(graph.Tensor).Data)
		second, err := l.Run(ctx, entry, in)
		clear(second["y"].Data)
		want := reference(e, l.weights, l.inputs(batches[1]))["y"]
		if err := cmp.Or(err, agree(first["y"], want, len(want[0]), 1e-4), l.verify(ctx, entry, batches[0], 1e-4)); err != nil {
			return fmt.Errorf("a result of %s is not the caller's own: %w", entry, err)
		}
	}
	return nil
}

func badCalls(ctx context.Context, l loaded) error {
	fails := func(fault, entry, name string, value graph.Input) error {
		in := l.inputs(batches[0])
		in[name] = value
		_, err := l.Run(ctx, entry, in)
		return expect(err != nil, "it takes %s", fault)
	}
	_, err := l.Run(cancelled(ctx), "add", l.inputs(batches[0]))
	return errors.Join(
		expectError(err, context.Canceled),
		fails("an unknown entry", "unheard of", "", nil),
		fails("a missing input", "add", "other", nil),
		fails("an index out of range", "select", "ids", graph.Indices{tableRows}),
		fails("segments that overrun their rows", "segment sum", "segments", graph.Segments{0, 2}),
		l.verify(ctx, "select", batches[0], 1e-4),
	)
}

func concurrentClose(ctx context.Context, l loaded) error {
	call := func(caller int) error { return l.verify(ctx, "attention", batches[caller%2], 1e-4) }
	if err := together(func(caller int) error { return errors.Join(call(caller), call(caller+1), call(caller)) }); err != nil {
		return err
	}
	closeOnce := sync.OnceValue(l.Close)
	return together(func(caller int) error {
		if err := call(caller); err != nil && !errors.Is(err, graph.ErrClosed) {
			return err
		}
		return cmp.Or(closeOnce(), expectError(call(caller), graph.ErrClosed))
	})
}

// training learns w from the loss 3·w₀ - 4·w₁, so Adam's first step moves each by the rate.
func training(ctx context.Context, backend graph.TrainingBackend) error {
	var b graph.Builder
	b.Entry("train", map[string]graph.Value{graph.Loss: b.Floats("x", 2).Linear(b.Param("w", 1, 2), graph.Value{})})
	p, err := b.Program()
	if err != nil {
		return err
	}
	trainer, err := backend.Train(ctx, p, graph.WeightMap{"w": graph.Matrix([]float32{1, 2}, 2)})
	if err != nil {
		return err
	}
	holds := func(slot graph.Slot, want ...float64) error {
		t, err := trainer.Read(ctx, slot, "w")
		return cmp.Or(err, agree(t, matrix{want}, 2, 1e-4))
	}
	in := graph.Inputs{"x": graph.Matrix([]float32{3, -4}, 2)}
	err = cmp.Or(trainer.Accumulate(ctx, "train", in, 1), trainer.Accumulate(ctx, "train", in, 2), holds(graph.Gradient, 6, -8))
	losses, err2 := trainer.Losses(ctx)
	step := graph.AdamW{Step: 1, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, Clip: 1, Groups: []graph.Group{{Rate: 0.1, Decay: 1, Params: []string{"w"}}}}
	return cmp.Or(err, err2, expect(losses[graph.Loss] == -10, "the losses are %v, want -10", losses), trainer.Step(ctx, step),
		holds(graph.Weight, 0.8, 1.9), holds(graph.FirstMoment, 0.06, -0.08), holds(graph.Gradient, 0, 0), trainer.Close())
}
