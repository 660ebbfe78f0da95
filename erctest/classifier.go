package erctest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/erc/erc"
)

// Classifier checks that predictions are well formed, and depend on no later turn, gold
// label or other call. It also holds Sessions and bulk calls to the answers of Classify.
// Probabilities may differ by 1e-4.
func Classifier(t testing.TB, c erc.Classifier) {
	t.Helper()
	ClassifierWithin(t, c, 1e-4)
}

// ClassifierWithin is [Classifier] for one that rounds more, as int8 does on ONNX Runtime.
func ClassifierWithin(t testing.TB, c erc.Classifier, tolerance float64) {
	t.Helper()
	s := &classifierSuite{c: c, tolerance: tolerance, turns: slices.Repeat(chat(), 5)}
	if report(t, []check{{"predictions", s.predictions}}); s.want == nil {
		return
	}
	report(t, []check{
		{"later turns", s.laterTurns}, {"gold labels", s.goldLabels}, {"sessions", s.sessions}, {"bulk", s.bulk},
		{"awkward input", s.awkward}, {"cancelling", s.cancelling},
		{"concurrent calls", func(ctx context.Context) error {
			return together(func(caller int) error { return s.repeats(ctx, s.turns[:1+5*caller]) })
		}},
	})
}

type classifierSuite struct {
	c         erc.Classifier
	tolerance float64
	turns     []erc.Utterance
	want      []erc.Prediction
}

func (s *classifierSuite) classify(ctx context.Context, turns []erc.Utterance) ([]erc.Prediction, error) {
	lent := slices.Clone(turns)
	got, err := s.c.Classify(ctx, erc.Conversation{Utterances: lent})
	err = cmp.Or(err, expect(len(got) == len(turns), "%d predictions for %d turns", len(got), len(turns)),
		expect(slices.Equal(lent, turns), "it changed the conversation"))
	for i := 0; i < len(got) && err == nil; i++ {
		err = s.wellFormed(got[i])
	}
	return got, err
}

func (s *classifierSuite) wellFormed(p erc.Prediction) error {
	labels := slices.Sorted(slices.Values(each(len(p.Scores), func(i int) string { return p.Scores[i].Label })))
	if len(labels) == 0 || !slices.Equal(labels, slices.Sorted(slices.Values(s.c.Labels()))) {
		return fmt.Errorf("it scores %q, and its labels are %q", labels, s.c.Labels())
	}
	total := sum(len(p.Scores), func(i int) float64 { return p.Scores[i].Probability })
	sorted := slices.IsSortedFunc(p.Scores, func(a, b erc.Score) int { return cmp.Compare(b.Probability, a.Probability) })
	return errors.Join(
		expect(math.Abs(total-1) < 1e-4 && p.Scores[len(labels)-1].Probability >= 0, "the scores %v are not probabilities", p.Scores),
		expect(sorted && p.Label == p.Scores[0].Label, "the label is %s, and the scores %v are not in order from it", p.Label, p.Scores),
		expect(p.Confidence >= 0 && p.Confidence <= 1, "the confidence is %g", p.Confidence))
}

func (s *classifierSuite) predictions(ctx context.Context) error {
	got, err := s.classify(ctx, s.turns)
	if err == nil {
		s.want = got
	}
	return err
}

// same compares the predictions from a turn onwards.
func (s *classifierSuite) same(from int, got ...erc.Prediction) error {
	for i, p := range got {
		for _, want := range s.want[from+i].Scores {
			if !slices.ContainsFunc(p.Scores, func(got erc.Score) bool {
				return got.Label == want.Label && math.Abs(got.Probability-want.Probability) <= s.tolerance
			}) {
				return fmt.Errorf("turn %d had the scores %v, and now has %v", from+i, s.want[from+i].Scores, p.Scores)
			}
		}
	}
	return nil
}

func (s *classifierSuite) repeats(ctx context.Context, turns []erc.Utterance) error {
	got, err := s.classify(ctx, turns)
	if err != nil {
		return err
	}
	return s.same(0, got...)
}

func (s *classifierSuite) laterTurns(ctx context.Context) error {
	return cmp.Or(s.repeats(ctx, nil), s.repeats(ctx, s.turns[:1]), s.repeats(ctx, s.turns[:6]), s.repeats(ctx, s.turns[:33]))
}

func (s *classifierSuite) goldLabels(ctx context.Context) error {
	blind := slices.Clone(s.turns)
	for i := range blind {
		blind[i].Label = ""
	}
	return s.repeats(ctx, blind)
}

func (s *classifierSuite) sessions(ctx context.Context) error {
	for _, start := range []int{0, len(s.turns) - 3} {
		session := erc.NewSession(s.c, s.turns[:start]...)
		for i := start; i < len(s.turns); i++ {
			p, err := session.Add(ctx, s.turns[i])
			if err := cmp.Or(err, s.same(i, p)); err != nil {
				return fmt.Errorf("starting after %d turns: %w", start, err)
			}
		}
	}
	stepper, ok := s.c.(erc.Stepper)
	var state erc.State
	for i := 0; ok && i < len(chat()); i++ {
		_, _, detour := stepper.Step(ctx, state, s.turns[len(s.turns)-1-i])
		p, next, err := stepper.Step(ctx, state, s.turns[i])
		if err := cmp.Or(detour, err, s.same(i, p)); err != nil {
			return fmt.Errorf("stepping twice from one state: %w", err)
		}
		state = next
	}
	return nil
}

func (s *classifierSuite) bulk(ctx context.Context) error {
	conversations := []erc.Conversation{{Utterances: s.turns[:3]}, {}, {Utterances: s.turns}, {Utterances: s.turns[:1]}}
	for result, err := range erc.ClassifyEach(ctx, s.c, slices.Values(conversations)) {
		if err := cmp.Or(err, s.same(0, result.Predictions...)); err != nil {
			return err
		}
	}
	return nil
}

func (s *classifierSuite) awkward(ctx context.Context) error {
	for _, u := range awkward() {
		if got, err := s.classify(ctx, []erc.Utterance{u, u}); err != nil && got != nil {
			return fmt.Errorf("%+q: %w", u.Text, err)
		}
	}
	return s.repeats(ctx, s.turns[:2])
}

func (s *classifierSuite) cancelling(ctx context.Context) error {
	_, err := s.classify(cancelled(ctx), s.turns)
	return cmp.Or(expectError(err, context.Canceled), s.repeats(ctx, s.turns[:2]))
}
