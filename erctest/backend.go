package erctest

import (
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
// concurrent calls and Close. For a [graph.TrainingBackend], it also checks every
// operation's gradient by finite differences, and a step of the optimiser.
func Backend(t testing.TB, b graph.Backend) {
	t.Helper()
	s := backendSuite{Backend: b}
	checks := []check{
		{name: "float32", run: s.arithmetic(graph.Float32, floatTolerance)},
		{name: "int8", run: s.arithmetic(graph.Int8, int8Tolerance)},
		{name: "rows are independent", run: s.with(graph.Int8, rowsAreIndependent)},
		{name: "loading", run: s.loading},
		{name: "ownership", run: s.with(graph.Float32, ownership)},
		{name: "bad calls", run: s.with(graph.Float32, badCalls)},
		{name: "concurrent calls and Close", run: s.with(graph.Float32, concurrentClose)},
	}
	if trainer, ok := b.(graph.TrainingBackend); ok {
		checks = append(checks, trainingSuite{TrainingBackend: trainer}.checks()...)
	}
	report(t, checks)
}

const (
	floatTolerance = 1e-4
	int8Tolerance  = 5e-2
)

type backendSuite struct{ graph.Backend }

// A loaded is a sample on the backend.
type loaded struct {
	sample
	graph.Runner
	referenceWeights map[string]matrix
}

// load gives the backend a sample whose matrices are in an encoding. The caller closes it.
func (b backendSuite) load(ctx context.Context, cols int, encoding graph.Encoding) (loaded, error) {
	s, err := newSample(cols)
	if err != nil {
		return loaded{}, err
	}
	lent := graph.WeightMap{}
	for name, t := range s.weights {
		if len(t.Shape) == 2 {
			s.weights[name] = t.As(encoding)
		}
		lent[name] = s.weights[name].Clone()
	}
	r, err := b.Load(ctx, s.program, lent)
	if err != nil {
		return loaded{}, err
	}
	for _, t := range lent { // the backend must have its own copy by now
		clear(t.Data)
		clear(t.Int8)
	}
	return loaded{sample: s, Runner: r, referenceWeights: fromWeights(s.weights)}, nil
}

// with makes a check of a function that needs a loaded sample.
func (b backendSuite) with(encoding graph.Encoding, use func(context.Context, loaded) error) func(context.Context) error {
	return func(ctx context.Context) error {
		l, err := b.load(ctx, 32, encoding)
		if err != nil {
			return err
		}
		fault := use(ctx, l)
		return errors.Join(fault, l.Close())
	}
}

// verify runs an entry on sequences of these lengths, and compares it with the reference.
func (l loaded) verify(ctx context.Context, entry string, lengths []int, tolerance float64) error {
	if err := l.compare(ctx, entry, lengths, tolerance); err != nil {
		return fmt.Errorf("%s, on %d columns and sequences of %v rows: %w", entry, l.cols, lengths, err)
	}
	return nil
}

func (l loaded) compare(ctx context.Context, entry string, lengths []int, tolerance float64) error {
	in := l.inputs(lengths)
	got, err := l.Run(ctx, entry, in)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(in, l.inputs(lengths)) {
		return errors.New("it changed its inputs")
	}
	e := l.program.Entries[entry]
	for name, want := range reference(e, l.referenceWeights, in) {
		if err := agree(got[name], want, e.Nodes[e.Outputs[name]].Cols, tolerance); err != nil {
			return err
		}
	}
	return nil
}

func (b backendSuite) arithmetic(encoding graph.Encoding, tolerance float64) func(context.Context) error {
	return func(ctx context.Context) error {
		faults := map[string]error{} // the first of each entry
		for _, cols := range []int{6, 64, 70} {
			l, err := b.load(ctx, cols, encoding)
			if err != nil {
				return err
			}
			for entry := range l.program.Entries {
				for _, lengths := range batches {
					if faults[entry] == nil {
						faults[entry] = l.verify(ctx, entry, lengths, tolerance)
					}
				}
			}
			if err := l.Close(); err != nil {
				return err
			}
		}
		return errors.Join(slices.Collect(maps.Values(faults))...)
	}
}

// rowsAreIndependent catches int8 that scales a whole batch at once.
func rowsAreIndependent(ctx context.Context, l loaded) error {
	in := l.inputs([]int{2})
	before, err := l.Run(ctx, "linear", in)
	if err != nil {
		return err
	}
	in["x"].(graph.Tensor).Row(1)[0] = 1e4
	after, err := l.Run(ctx, "linear", in)
	if err != nil {
		return err
	}
	want := fromTensor(before["y"].Slice(0, 1))
	return agree(after["y"].Slice(0, 1), want, len(want[0]), floatTolerance)
}

func (b backendSuite) loading(ctx context.Context) error {
	loadSpoilt := func(spoil func(sample)) error {
		s, err := newSample(6)
		if err != nil {
			return err
		}
		spoil(s)
		r, err := b.Load(ctx, s.program, s.weights)
		if err != nil {
			return err
		}
		_ = r.Close() // what counts is that it loaded
		return nil
	}
	missingWeight := loadSpoilt(func(s sample) { delete(s.weights, "gain") })
	wrongShape := loadSpoilt(func(s sample) { s.weights["table"] = s.weights["alone"] })
	unknownOperation := loadSpoilt(func(s sample) { s.program.Entries["gelu"].Nodes[1].Op = "unheard of" })
	return errors.Join(
		expect(b.Name() != "", "it has no name"),
		expectError(missingWeight, graph.ErrNoWeight),
		expect(wrongShape != nil, "it takes a weight of the wrong shape"),
		expect(unknownOperation != nil, "it takes an unknown operation"),
	)
}

func ownership(ctx context.Context, l loaded) error {
	for entry := range l.program.Entries {
		if err := l.ownsResults(ctx, entry); err != nil {
			return fmt.Errorf("a result of %s is not the caller's own: %w", entry, err)
		}
	}
	return nil
}

// ownsResults overwrites an input and a result. Neither an earlier result nor a later one may change.
func (l loaded) ownsResults(ctx context.Context, entry string) error {
	in := l.inputs(batches[1])
	want := reference(l.program.Entries[entry], l.referenceWeights, in)["y"]
	first, err := l.Run(ctx, entry, in)
	if err != nil {
		return err
	}
	clear(in["x"].(graph.Tensor).Data)
	second, err := l.Run(ctx, entry, in)
	if err != nil {
		return err
	}
	clear(second["y"].Data)
	if err := agree(first["y"], want, len(want[0]), floatTolerance); err != nil {
		return err
	}
	return l.verify(ctx, entry, batches[0], floatTolerance)
}

func badCalls(ctx context.Context, l loaded) error {
	_, err := l.Run(cancelled(ctx), "add", l.inputs(batches[0]))
	faults := []error{expectError(err, context.Canceled)}
	for _, call := range []struct {
		fault, entry string
		changes      graph.Inputs
	}{
		{fault: "an unknown entry", entry: "unheard of"},
		{fault: "a missing input", entry: "add", changes: graph.Inputs{"other": nil}},
		{fault: "an index out of range", entry: "select", changes: graph.Inputs{"ids": graph.Indices{tableRows}}},
		{fault: "segments that overrun their rows", entry: "segment sum", changes: graph.Inputs{"segments": graph.Segments{0, 2}}},
	} {
		in := l.inputs(batches[0])
		maps.Copy(in, call.changes)
		_, err := l.Run(ctx, call.entry, in)
		faults = append(faults, expect(err != nil, "it takes %s", call.fault))
	}
	stillWorks := l.verify(ctx, "select", batches[0], floatTolerance)
	return errors.Join(append(faults, stillWorks)...)
}

func concurrentClose(ctx context.Context, l loaded) error {
	call := func(n int) error { return l.verify(ctx, "attention", batches[n%2], floatTolerance) }
	err := together(func(caller int) error {
		for i := range 3 {
			if err := call(caller + i); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	closeOnce := sync.OnceValue(l.Close)
	return together(func(caller int) error {
		if err := call(caller); err != nil && !errors.Is(err, graph.ErrClosed) {
			return err
		}
		if err := closeOnce(); err != nil {
			return err
		}
		return expectError(call(caller), graph.ErrClosed)
	})
}
