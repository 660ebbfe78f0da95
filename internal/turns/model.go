package turns

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/batch"
)

// A Network is all that differs between models.
type Network[T any] struct {
	Reader[T]
	Labels []string
	Window int

	// Predict sets each target's prediction, and what its turn must remember. A target's
	// earlier turns are before it in this batch, or were in an earlier one. Those of a Past
	// target may only have been Read.
	Predict func(context.Context, []*Target[T]) error
	Cost    func(*Target[T]) int
	Budget  int // of a batch, in Cost's units
	Close   func() error
}

// A Model is an [erc.Classifier], [erc.BulkClassifier], [erc.Stepper] and [erc.Resumer]
// whose calls share batches.
type Model[T any] struct {
	network Network[T]
	queue   *batch.Queue[*Target[T]]
	close   func() error
}

// NewModel takes over a network.
func NewModel[T any](n Network[T]) *Model[T] {
	return &Model[T]{n, batch.New(n.Budget, n.Cost, n.Predict), sync.OnceValue(n.Close)}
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

// readAhead is how many targets a call holds at once.
const readAhead = 512

// ClassifyAll fills its batches across conversations.
func (m *Model[T]) ClassifyAll(ctx context.Context, cs []erc.Conversation) ([][]erc.Prediction, error) {
	total := 0
	for _, c := range cs {
		if err := c.Check(); err != nil {
			return nil, err
		}
		total += len(c.Utterances)
	}
	flat := make([]erc.Prediction, 0, total)
	var targets []*Target[T]
	flush := func() error {
		if err := m.queue.Do(ctx, targets...); err != nil {
			return err
		}
		for _, t := range targets {
			flat = append(flat, t.Prediction)
		}
		targets = nil
		return nil
	}
	for _, c := range cs {
		for _, t := range m.network.Targets(c) {
			if targets = append(targets, t); len(targets) == readAhead || ctx.Err() != nil {
				if err := flush(); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := flush(); err != nil {
		return nil, err
	}
	all := make([][]erc.Prediction, len(cs))
	for i, c := range cs {
		all[i], flat = slices.Clip(flat[:len(c.Utterances)]), flat[len(c.Utterances):]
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
	t := m.network.target(before.turns, u)
	if err := m.queue.Do(ctx, t); err != nil {
		return erc.Prediction{}, s, err
	}
	return t.Prediction, state[T]{m, m.network.after(t)}, nil
}

// Resume implements [erc.Resumer].
func (m *Model[T]) Resume(ctx context.Context, earlier []erc.Utterance) (erc.State, error) {
	c := erc.Conversation{Utterances: Last(earlier, m.network.Window)}
	if err := c.Check(); err != nil {
		return nil, err
	}
	s := state[T]{model: m}
	var targets []*Target[T]
	for _, t := range m.network.Targets(c) {
		t.Past, targets, s.turns = true, append(targets, t), m.network.after(t)
	}
	if err := m.queue.Do(ctx, Last(targets, m.network.Remembered)...); err != nil {
		return nil, err
	}
	return s, nil
}

// Close waits for the running batch and frees the model. Later calls, and the rest of
// running ones, fail with [erc.ErrClosed].
func (m *Model[T]) Close() error {
	m.queue.Close()
	return m.close()
}
