package turns

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/batch"
)

// A Network is all that differs between models.
type Network[T any] struct {
	Reader[T]
	Labels []string
	Window int // how many earlier turns can change a prediction

	// Predict sets each target's prediction, and stores in its turn whatever later turns need.
	// A target's earlier turns have been through Predict, or come before it in this batch.
	// The exception is a Past target, whose earlier turns may only have been read.
	Predict func(context.Context, []*Target[T]) error
	// Cost is how much of a batch a target takes up.
	Cost func(*Target[T]) int
	// Budget is the total cost at which a batch is full.
	Budget int
	Close  func() error
}

// A Model is an [erc.Classifier], [erc.BulkClassifier], [erc.Stepper] and [erc.Resumer]
// whose calls share batches.
type Model[T any] struct {
	network Network[T]
	queue   *batch.Queue[*Target[T]]
	reading *semaphore.Weighted // counts the bytes of the long utterances being read
	close   func() error
}

// NewModel takes over a network.
func NewModel[T any](n Network[T]) *Model[T] {
	return &Model[T]{
		network: n,
		queue:   batch.New(n.Budget, n.Cost, n.Predict),
		reading: semaphore.NewWeighted(readingBytes),
		close:   sync.OnceValue(n.Close),
	}
}

// Labels returns the labels in sorted order.
func (m *Model[T]) Labels() []string { return slices.Clone(m.network.Labels) }

// Classify implements [erc.Classifier].
func (m *Model[T]) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	all, err := m.ClassifyAll(ctx, []erc.Conversation{c})
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// ClassifyAll fills its batches across conversations.
func (m *Model[T]) ClassifyAll(ctx context.Context, conversations []erc.Conversation) ([][]erc.Prediction, error) {
	total := 0
	for _, c := range conversations {
		if err := c.Check(); err != nil {
			return nil, err
		}
		total += len(c.Utterances)
	}

	flat := make([]erc.Prediction, 0, total)
	unread := cursor[T]{model: m, conversations: conversations}
	for { // at least once, so that a closed model refuses even an empty call
		var targets []*Target[T]
		err := m.queue.Do(ctx, func() (_ []*Target[T], err error) {
			targets, err = unread.readAhead(ctx)
			return targets, err
		})
		if err != nil {
			return nil, err
		}
		for _, target := range targets {
			flat = append(flat, target.Prediction)
		}
		if !unread.more() {
			break
		}
	}

	all := make([][]erc.Prediction, len(conversations))
	for i, c := range conversations {
		all[i] = slices.Clip(flat[:len(c.Utterances)])
		flat = flat[len(c.Utterances):]
	}
	return all, nil
}

// Window implements [erc.Stepper].
func (m *Model[T]) Window() int { return m.network.Window }

// A state is the remembered turns of a conversation.
type state[T any] struct {
	model *Model[T]
	turns []*T
}

// Step implements [erc.Stepper].
func (m *Model[T]) Step(ctx context.Context, s erc.State, u erc.Utterance) (erc.Prediction, erc.State, error) {
	before, _ := s.(state[T])
	if s != nil && before.model != m {
		return erc.Prediction{}, s, errors.New("erc: the state is from another model")
	}
	if err := u.Check(); err != nil {
		return erc.Prediction{}, s, err
	}
	var target *Target[T]
	err := m.queue.Do(ctx, func() (_ []*Target[T], err error) {
		target, err = m.readTarget(ctx, before.turns, u)
		return []*Target[T]{target}, err
	})
	if err != nil {
		return erc.Prediction{}, s, err
	}
	return target.Prediction, state[T]{model: m, turns: m.network.after(target)}, nil
}

// Resume implements [erc.Resumer].
func (m *Model[T]) Resume(ctx context.Context, earlier []erc.Utterance) (erc.State, error) {
	c := erc.Conversation{Utterances: Last(earlier, m.network.Window)}
	if err := c.Check(); err != nil {
		return nil, err
	}
	var remembered []*T
	err := m.queue.Do(ctx, func() ([]*Target[T], error) {
		var targets []*Target[T]
		for _, u := range c.Utterances {
			target, err := m.readTarget(ctx, remembered, u)
			if err != nil {
				return nil, err
			}
			target.Past = true
			targets = append(targets, target)
			remembered = m.network.after(target)
		}
		// Older turns are only context for these, and need not go through the network.
		return Last(targets, m.network.Remembered), nil
	})
	if err != nil {
		return nil, err
	}
	return state[T]{model: m, turns: remembered}, nil
}

// Close waits for the running batch and frees the model. Later calls, and the rest of
// running ones, fail with [erc.ErrClosed].
func (m *Model[T]) Close() error {
	m.queue.Close()
	return m.close()
}
