package batch_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/batch"
)

var errBad = errors.New("bad")

// A rig is a queue of letters, four to a batch, that runs a batch only when told to. It
// fails on ! and panics on ?.
type rig struct {
	*batch.Queue[rune]
	proceed chan struct{}
	batches []string
}

func newRig() *rig {
	r := &rig{proceed: make(chan struct{})}
	r.Queue = batch.New(4, func(rune) int { return 1 }, func(ctx context.Context, items []rune) error {
		r.batches = append(r.batches, string(items))
		select {
		case <-r.proceed:
		case <-ctx.Done():
			return ctx.Err()
		}
		if slices.Contains(items, '?') {
			panic("what")
		} else if slices.Contains(items, '!') {
			return errBad
		}
		return nil
	})
	return r
}

// call returns once the call is waiting.
func (r *rig) call(ctx context.Context, items string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- r.Do(ctx, func() ([]rune, error) { return []rune(items), nil }) }()
	synctest.Wait()
	return done
}

func (r *rig) step() {
	r.proceed <- struct{}{}
	synctest.Wait()
}

func TestALoneCallStartsAtOnceAndLaterOnesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		bulk := r.call(t.Context(), "abcdefghij")
		assert.Equal(t, []string{"abcd"}, r.batches)
		live, other := r.call(t.Context(), "X"), r.call(t.Context(), "YZ")
		r.step()
		r.step()
		require.NoError(t, errors.Join(<-live, <-other))
		assert.Empty(t, bulk)
		close(r.proceed)
		require.NoError(t, <-bulk)
		assert.Equal(t, []string{"abcd", "XYZe", "fghi", "j"}, r.batches)
	})
}

func TestAFaultReachesOnlyItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		first := r.call(t.Context(), "a")
		good, bad, panics := r.call(t.Context(), "bc"), r.call(t.Context(), "!"), r.call(t.Context(), "?")
		close(r.proceed)
		require.NoError(t, errors.Join(<-first, <-good))
		require.ErrorIs(t, <-bad, errBad)
		require.ErrorContains(t, <-panics, "panic in a batch: what")
		assert.Equal(t, []string{"a", "bc!?", "bc", "!", "?"}, r.batches)
	})
}

func TestCancellingStopsABatchOnlyWhenAllItsCallersHave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		ctx1, cancel1 := context.WithCancel(t.Context())
		ctx2, cancel2 := context.WithCancel(t.Context())
		r.call(t.Context(), "a")
		leaves, stays := r.call(ctx1, "b"), r.call(t.Context(), "c")
		r.step()
		cancel1()
		require.ErrorIs(t, <-leaves, context.Canceled)
		r.call(ctx1, "never run")
		r.call(ctx2, "d")
		r.call(ctx2, "e")
		r.step()
		require.NoError(t, <-stays)
		cancel2()
		r.Close() // would wait for ever if the batch went on
		assert.Equal(t, []string{"a", "bc", "de"}, r.batches)
	})
}

func TestAFullQueueBlocksAndCloseFailsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		running := r.call(t.Context(), "a")
		var waiting <-chan error
		for range batch.MaxCalls - 1 {
			waiting = r.call(t.Context(), "b")
		}
		empty := r.call(t.Context(), "")
		assert.Empty(t, empty)
		ctx, cancel := context.WithCancel(t.Context())
		outside := r.call(ctx, "c")
		cancel()
		require.ErrorIs(t, <-outside, context.Canceled)

		go r.Close()
		synctest.Wait()
		r.step()
		require.NoError(t, <-running)
		require.ErrorIs(t, <-waiting, graph.ErrClosed)
		require.ErrorIs(t, <-empty, graph.ErrClosed)
		assert.Equal(t, []string{"a"}, r.batches)
	})
}
