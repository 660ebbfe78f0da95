package erctest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/erc/erc"
)

// wellFormed checks a prediction against the comments on [erc.Prediction].
func wellFormed(p erc.Prediction, labels []string) error {
	if err := checkScores(p.Scores, labels); err != nil {
		return fmt.Errorf("the scores %w", err)
	}
	total := 0.0
	for _, score := range p.Scores {
		total += score.Probability
	}
	if math.Abs(total-1) > 1e-4 {
		return fmt.Errorf("the scores %v do not sum to 1", p.Scores)
	}
	if p.Label != p.Scores[0].Label {
		return fmt.Errorf("the label is %s, and the scores %v do not start with it", p.Label, p.Scores)
	}
	if !isProbability(p.Confidence) {
		return fmt.Errorf("the confidence is %g", p.Confidence)
	}
	if len(p.Independent) == 0 {
		return nil
	}
	if err := checkScores(p.Independent, labels); err != nil {
		return fmt.Errorf("the independent probabilities %w", err)
	}
	return nil
}

// checkScores checks that there is a probability for each label, best first.
func checkScores(scores []erc.Score, labels []string) error {
	var scored []string
	for _, score := range scores {
		if !isProbability(score.Probability) {
			return fmt.Errorf("%v are not from 0 to 1", scores)
		}
		scored = append(scored, score.Label)
	}
	slices.Sort(scored)
	if len(scored) == 0 || !slices.Equal(scored, slices.Sorted(slices.Values(labels))) {
		return fmt.Errorf("are for %q, and the labels are %q", scored, labels)
	}
	if !slices.IsSortedFunc(scores, func(a, b erc.Score) int { return cmp.Compare(b.Probability, a.Probability) }) {
		return fmt.Errorf("%v are not in order", scores)
	}
	return nil
}

// isProbability is false for NaN.
func isProbability(p float64) bool { return p >= 0 && p <= 1 }

// samePrediction checks that two well-formed predictions differ only by rounding.
func samePrediction(want, got erc.Prediction, tolerance float64) error {
	if !scoresAgree(want.Scores, got.Scores, tolerance) {
		return fmt.Errorf("had the scores %v, and now has %v", want.Scores, got.Scores)
	}
	if !scoresAgree(want.Independent, got.Independent, tolerance) {
		return fmt.Errorf("had the independent probabilities %v, and now has %v", want.Independent, got.Independent)
	}
	if math.Abs(want.Confidence-got.Confidence) > tolerance {
		return fmt.Errorf("had the confidence %g, and now has %g", want.Confidence, got.Confidence)
	}
	return nil
}

// scoresAgree compares by label, since rounding may swap labels that tie.
func scoresAgree(want, got []erc.Score, tolerance float64) bool {
	if len(want) != len(got) {
		return false
	}
	byLabel := erc.Prediction{Scores: got}.Probabilities()
	for _, score := range want {
		if math.Abs(score.Probability-byLabel[score.Label]) > tolerance {
			return false
		}
	}
	return true
}
