package turns_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/batch"
	"github.com/erc/erc/internal/turns"
)

var long = erc.Utterance{Text: strings.Repeat("😡", 1<<18)}

// A rig is a model that reads long texts, and runs batches, only once its gates are open.
type rig struct {
	*turns.Model[string]
	reads               atomic.Int64
	readGate, batchGate chan struct{}
}

func newRig() *rig {
	r := &rig{readGate: make(chan struct{}), batchGate: make(chan struct{})}
	r.Model = turns.NewModel(turns.Network[string]{
		Reader: turns.Reader[string]{Remembered: 1, Read: func(u erc.Utterance) *string {
			r.reads.Add(1)
			if u.Text == long.Text {
				<-r.readGate
			}
			return &u.Text
		}},
		Window: 1,
		Predict: func(_ context.Context, targets []*turns.Target[string]) error {
			<-r.batchGate
			for _, target := range targets {
				target.Prediction.Label = *target.Turn
			}
			return nil
		},
		Cost:   func(target *turns.Target[string]) int { return len(*target.Turn) },
		Budget: 100,
		Close:  func() error { return nil },
	})
	return r
}

// start makes a call in each of the three ways, and returns once they can go no further.
func (r *rig) start(ctx context.Context, u erc.Utterance) <-chan error {
	errs := make(chan error, 3)
	go func() {
		_, err := r.Classify(ctx, erc.Conversation{Utterances: []erc.Utterance{u}})
		errs <- err
	}()
	go func() {
		_, _, err := r.Step(ctx, nil, u)
		errs <- err
	}()
	go func() {
		_, err := r.Resume(ctx, []erc.Utterance{u})
		errs <- err
	}()
	synctest.Wait()
	return errs
}

func requireAll(t *testing.T, errs <-chan error, want error) {
	t.Helper()
	for range 3 {
		require.ErrorIs(t, <-errs, want)
	}
}

func TestLongTextsAreReadInTurnAndTheirCallersCanLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		close(r.batchGate)
		for range 2 {
			ctx, cancel := context.WithCancel(t.Context())
			errs := r.start(ctx, long)
			cancel()
			requireAll(t, errs, context.Canceled)
			assert.EqualValues(t, 1, r.reads.Load(), "a text still counts after its caller has left")
		}

		waiting := r.start(t.Context(), long)
		requireAll(t, r.start(t.Context(), erc.Utterance{Text: "short"}), nil)
		assert.Empty(t, waiting)
		close(r.readGate)
		requireAll(t, waiting, nil)
	})
}

func TestCallersOutsideTheQueueReadNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		for range batch.MaxCalls / 2 {
			r.start(t.Context(), erc.Utterance{Text: "short"})
		}
		assert.EqualValues(t, batch.MaxCalls, r.reads.Load())
		close(r.batchGate)
		synctest.Wait()

		require.NoError(t, r.Close())
		r.reads.Store(0)
		requireAll(t, r.start(t.Context(), long), erc.ErrClosed)
		assert.Zero(t, r.reads.Load())
	})
}

func TestACallReadsOnlyALittleAheadOfTheNetwork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		fullBatch := erc.Utterance{Text: strings.Repeat("a", 100)}
		c := erc.Conversation{Utterances: slices.Repeat([]erc.Utterance{fullBatch}, 200)}
		go func() {
			synctest.Wait()
			assert.EqualValues(t, 32, r.reads.Load())
			close(r.batchGate)
		}()
		all, err := r.ClassifyAll(t.Context(), []erc.Conversation{{}, c, {}, c})
		require.NoError(t, err)
		want := slices.Repeat([]erc.Prediction{{Label: fullBatch.Text}}, 200)
		assert.Equal(t, [][]erc.Prediction{{}, want, {}, want}, all)
	})
}
