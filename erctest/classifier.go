package erctest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/optional"
)

// Classifier checks that predictions are well formed, and depend on no later turn, gold
// label or other call. Sessions, steps and bulk calls must give the answers of Classify,
// with probabilities within 1e-4. Empty text, emoji and other scripts must get an answer;
// only text that is not UTF-8 may be refused.
func Classifier(t testing.TB, c erc.Classifier) {
	t.Helper()
	ClassifierWithin(t, c, 1e-4)
}

// ClassifierWithin is [Classifier] for one that rounds more, as int8 does on ONNX Runtime.
func ClassifierWithin(t testing.TB, c erc.Classifier, tolerance float64) {
	t.Helper()
	s := &classifierSuite{classifier: c, tolerance: tolerance, turns: slices.Repeat(chat(), 5)}
	report(t, []check{{name: "predictions", run: s.predictions}})
	if s.want == nil {
		return
	}
	report(t, []check{
		{name: "later turns", run: s.laterTurns},
		{name: "gold labels", run: s.goldLabels},
		{name: "sessions", run: s.sessions},
		{name: "stepping twice from one state", run: s.states},
		{name: "bulk", run: s.bulk},
		{name: "awkward input", run: s.awkward},
		{name: "cancelling", run: s.cancelling},
		{name: "concurrent calls", run: s.concurrent},
	})
}

type classifierSuite struct {
	classifier erc.Classifier
	tolerance  float64
	turns      []erc.Utterance
	want       []erc.Prediction // for the turns, from the first call of Classify
}

// classify calls Classify, and checks the form of its answer.
func (s *classifierSuite) classify(ctx context.Context, turns []erc.Utterance) ([]erc.Prediction, error) {
	given := slices.Clone(turns)
	got, err := s.classifier.Classify(ctx, erc.Conversation{Utterances: given})
	if err != nil {
		return nil, err
	}
	if len(got) != len(turns) {
		return nil, fmt.Errorf("%d predictions for %d turns", len(got), len(turns))
	}
	if !slices.Equal(given, turns) {
		return nil, errors.New("it changed the conversation")
	}
	for _, p := range got {
		if err := wellFormed(p, s.classifier.Labels()); err != nil {
			return nil, err
		}
	}
	return got, nil
}

func (s *classifierSuite) predictions(ctx context.Context) (err error) {
	s.want, err = s.classify(ctx, s.turns)
	return err
}

// same checks a prediction for a turn against the first that was made for it.
func (s *classifierSuite) same(turn int, got erc.Prediction) error {
	if err := wellFormed(got, s.classifier.Labels()); err != nil {
		return fmt.Errorf("turn %d: %w", turn, err)
	}
	if err := samePrediction(s.want[turn], got, s.tolerance); err != nil {
		return fmt.Errorf("turn %d %w", turn, err)
	}
	return nil
}

// allSame is same for the first turns.
func (s *classifierSuite) allSame(got []erc.Prediction) error {
	for turn, p := range got {
		if err := s.same(turn, p); err != nil {
			return err
		}
	}
	return nil
}

// repeats checks that the first turns get the predictions that they got before.
func (s *classifierSuite) repeats(ctx context.Context, turns []erc.Utterance) error {
	got, err := s.classify(ctx, turns)
	if err != nil {
		return err
	}
	return s.allSame(got)
}

func (s *classifierSuite) laterTurns(ctx context.Context) error {
	for _, n := range []int{0, 1, 6, 33} {
		if err := s.repeats(ctx, s.turns[:n]); err != nil {
			return err
		}
	}
	return nil
}

func (s *classifierSuite) goldLabels(ctx context.Context) error {
	return s.repeats(ctx, withoutLabels(s.turns))
}

func (s *classifierSuite) sessions(ctx context.Context) error {
	for _, start := range []int{0, len(s.turns) - 3} {
		if err := s.session(ctx, start); err != nil {
			return fmt.Errorf("starting after %d turns: %w", start, err)
		}
	}
	return nil
}

func (s *classifierSuite) session(ctx context.Context, start int) error {
	session := erc.NewSession(s.classifier, s.turns[:start]...)
	for turn := start; turn < len(s.turns); turn++ {
		p, err := session.Add(ctx, s.turns[turn])
		if err != nil {
			return err
		}
		if err := s.same(turn, p); err != nil {
			return err
		}
	}
	return nil
}

// states checks that a step leaves its state unchanged, by first stepping to another turn.
func (s *classifierSuite) states(ctx context.Context) error {
	stepper, ok := optional.As[erc.Stepper](s.classifier)
	if !ok {
		return nil
	}
	var state erc.State
	for turn := range len(chat()) {
		other := s.turns[len(s.turns)-1-turn]
		if _, _, err := stepper.Step(ctx, state, other); err != nil {
			return err
		}
		p, next, err := stepper.Step(ctx, state, s.turns[turn])
		if err != nil {
			return err
		}
		if err := s.same(turn, p); err != nil {
			return err
		}
		state = next
	}
	return nil
}

// bulk calls ClassifyAll directly, since erc.ClassifyEach would recover from its failure.
func (s *classifierSuite) bulk(ctx context.Context) error {
	bulk, ok := optional.As[erc.BulkClassifier](s.classifier)
	if !ok {
		return nil
	}
	conversations := []erc.Conversation{{Utterances: s.turns[:3]}, {}, {Utterances: s.turns}, {Utterances: s.turns[:1]}}
	all, err := bulk.ClassifyAll(ctx, conversations)
	if err != nil {
		return err
	}
	if len(all) != len(conversations) {
		return fmt.Errorf("%d answers for %d conversations", len(all), len(conversations))
	}
	for i, c := range conversations {
		if len(all[i]) != len(c.Utterances) {
			return fmt.Errorf("%d predictions for %d turns", len(all[i]), len(c.Utterances))
		}
		if err := s.allSame(all[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *classifierSuite) awkward(ctx context.Context) error {
	for _, u := range awkward() {
		turns := []erc.Utterance{u, u}
		if !utf8.ValidString(u.Text) {
			if _, refusal := s.classifier.Classify(ctx, erc.Conversation{Utterances: turns}); refusal != nil {
				continue
			}
		}
		if _, err := s.classify(ctx, turns); err != nil {
			return fmt.Errorf("%+q: %w", u.Text, err)
		}
	}
	return s.repeats(ctx, s.turns[:2])
}

func (s *classifierSuite) cancelling(ctx context.Context) error {
	_, err := s.classify(cancelled(ctx), s.turns)
	if err := expectError(err, context.Canceled); err != nil {
		return fmt.Errorf("in Classify: %w", err)
	}
	if stepper, ok := optional.As[erc.Stepper](s.classifier); ok {
		_, _, err := stepper.Step(cancelled(ctx), nil, s.turns[0])
		if err := expectError(err, context.Canceled); err != nil {
			return fmt.Errorf("in Step: %w", err)
		}
	}
	return s.repeats(ctx, s.turns[:2])
}

func (s *classifierSuite) concurrent(ctx context.Context) error {
	return together(func(caller int) error { return s.repeats(ctx, s.turns[:1+5*caller]) })
}
