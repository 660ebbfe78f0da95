package erc

import (
	"context"
	"slices"
)

// A Session labels a live conversation as it grows. It is safe for concurrent use;
// turns count in the order in which their calls get to run.
type Session struct {
	classifier Classifier
	stepper    Stepper       // nil if the classifier cannot step
	lock       chan struct{} // a mutex that a context can stop waiting for
	state      State
	turns      []Utterance // those that state does not stand for
}

// NewSession starts a conversation. After a restart, an edit or a deletion, pass
// the turns so far: the first Add reads those that can still matter.
func NewSession(c Classifier, earlier ...Utterance) *Session {
	c = unwrap(c)
	s := &Session{classifier: c, lock: make(chan struct{}, 1)}
	if stepper, ok := c.(Stepper); ok {
		s.stepper, earlier = stepper, earlier[max(0, len(earlier)-stepper.Window()):]
	}
	s.turns = slices.Clone(earlier)
	return s
}

// Add labels the next turn. With a [Stepper], as every built-in model is, each turn
// costs the same. On an error the turn is not added.
func (s *Session) Add(ctx context.Context, u Utterance) (Prediction, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return Prediction{}, ctx.Err()
	}
	if s.stepper == nil {
		return s.reread(ctx, u)
	}
	if r, ok := s.stepper.(Resumer); ok && len(s.turns) > 0 {
		state, err := r.Resume(ctx, s.turns)
		if err != nil {
			return Prediction{}, err
		}
		s.state, s.turns = state, nil
	}
	for len(s.turns) > 0 {
		if _, err := s.step(ctx, s.turns[0]); err != nil {
			return Prediction{}, err
		}
		s.turns = slices.Delete(s.turns, 0, 1)
	}
	return s.step(ctx, u)
}

func (s *Session) step(ctx context.Context, u Utterance) (Prediction, error) {
	p, next, err := s.stepper.Step(ctx, s.state, u)
	if err == nil {
		s.state = next
	}
	return p, err
}

func (s *Session) reread(ctx context.Context, u Utterance) (Prediction, error) {
	turns := append(slices.Clip(s.turns), u)
	all, err := classifyAll(ctx, s.classifier, Conversation{Utterances: turns})
	if err != nil {
		return Prediction{}, err
	}
	s.turns = turns
	return all[0][len(turns)-1], nil
}
