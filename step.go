package erc

import (
	"context"
	"errors"
	"slices"

	"github.com/erc/erc/internal/optional"
)

// stepperFor returns c if it can step. Otherwise it returns a stepper that calls Classify.
func stepperFor(c Classifier) Stepper {
	if stepper, ok := optional.As[Stepper](c); ok {
		return stepper
	}
	r := rereader{classifier: c, window: MaxTurns}
	if windowed, ok := c.(interface{ Window() int }); ok {
		r.window = windowed.Window()
	}
	return r
}

// resume returns the state that follows the earlier turns.
func resume(ctx context.Context, stepper Stepper, earlier []Utterance) (State, error) {
	earlier = last(earlier, stepper.Window())
	if resumer, ok := stepper.(Resumer); ok {
		return resumer.Resume(ctx, earlier)
	}
	var state State
	for _, u := range earlier {
		_, next, err := stepper.Step(ctx, state, u)
		if err != nil {
			return nil, err
		}
		state = next
	}
	return state, nil
}

// A rereader steps by classifying the new turn together with those that can change its prediction.
type rereader struct {
	classifier Classifier
	window     int
}

// A rereadState is the turns that a rereader will pass again.
type rereadState []Utterance

func (r rereader) Window() int { return r.window }

func (r rereader) Step(ctx context.Context, s State, u Utterance) (Prediction, State, error) {
	earlier, ok := s.(rereadState)
	if s != nil && !ok {
		return Prediction{}, s, errors.New("erc: the state is from another model")
	}
	turns := append(slices.Clip(earlier), u)
	// The classifier gets a copy, since a wrapper may redact it in place.
	predictions, err := classifyOne(ctx, r.classifier, Conversation{Utterances: slices.Clone(turns)})
	if err != nil {
		return Prediction{}, s, err
	}
	return predictions[len(turns)-1], last(turns, r.window), nil
}

func (r rereader) Resume(_ context.Context, earlier []Utterance) (State, error) {
	return rereadState(slices.Clone(earlier)), nil
}

// last returns the end of a list, with at most n items.
func last[List ~[]T, T any](list List, n int) List {
	if len(list) <= n {
		return list
	}
	return list[len(list)-max(0, n):]
}
