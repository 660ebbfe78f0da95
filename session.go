package erc

import (
	"context"
	"slices"
)

// A Session labels a live conversation as it grows. It is safe for concurrent use;
// turns count in the order in which their calls get to run.
type Session struct {
	stepper Stepper
	cache   *sessionCache // nil unless the turns go through Classify

	lock   chan struct{} // a mutex that a context can stop waiting for
	state  State
	unread []Utterance // earlier turns, which the first Add reads
}

// NewSession starts a conversation. After a restart, an edit or a deletion, pass
// the turns so far: the first Add reads those that can still matter.
//
// If c embeds a [Stepper] such as a *[Model], or is no Stepper at all, each Add calls
// c.Classify. The conversation that it passes ends with the new turn, after as many earlier
// ones as c's Window method asks for, or all of them if c has no such method.
func NewSession(c Classifier, earlier ...Utterance) *Session {
	s := &Session{stepper: stepperFor(c), lock: make(chan struct{}, 1)}
	s.unread = slices.Clone(last(earlier, s.stepper.Window()))
	if _, rereads := s.stepper.(rereader); rereads {
		s.cache = new(sessionCache)
	}
	return s
}

// Add labels the next turn. With a built-in model, each turn costs the same. On an error
// the turn is not added.
func (s *Session) Add(ctx context.Context, u Utterance) (Prediction, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return Prediction{}, ctx.Err()
	}
	if s.cache != nil {
		ctx = withSessionCache(ctx, s.cache)
	}
	if len(s.unread) > 0 {
		state, err := resume(ctx, s.stepper, s.unread)
		if err != nil {
			return Prediction{}, err
		}
		s.state = state
		s.unread = nil
	}
	prediction, next, err := s.stepper.Step(ctx, s.state, u)
	if err != nil {
		return Prediction{}, err
	}
	s.state = next
	return prediction, nil
}
