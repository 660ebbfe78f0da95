// Package calibrate turns a model's scores into probabilities that mean what they say.
package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// Best returns the place of the highest score, and of the first in a tie. It is an
// error for a score not to be finite.
func Best(scores []float32) (best int, err error) {
	for i, score := range scores {
		if !(math.Abs(float64(score)) <= math.MaxFloat32) {
			return 0, fmt.Errorf("the model's scores: %w", graph.ErrNotFinite)
		}
		if score > scores[best] {
			best = i
		}
	}
	return best, nil
}

// Predict returns the softmax of scores divided by a temperature. Ties go to the
// earlier label.
func Predict(labels []string, scores []float32, temperature float64) (erc.Prediction, error) {
	best, err := Best(scores)
	if err != nil {
		return erc.Prediction{}, err
	}
	ranked, sum := make([]erc.Score, len(labels)), 0.0
	for i, label := range labels {
		ranked[i] = erc.Score{Label: label, Probability: math.Exp((float64(scores[i]) - float64(scores[best])) / temperature)}
		sum += ranked[i].Probability
	}
	for i := range ranked {
		ranked[i].Probability /= sum
	}
	slices.SortStableFunc(ranked, func(a, b erc.Score) int { return cmp.Compare(b.Probability, a.Probability) })
	return erc.Prediction{Label: ranked[0].Label, Confidence: ranked[0].Probability, Scores: ranked}, nil
}

// Temperature returns the one from 1/100 to 100 at which the mean confidence equals
// the accuracy. That is counted with one more right and one more wrong answer, so that
// a few examples, all of them right, do not make the model certain. Unlike maximum
// likelihood, this is not swayed by a model that gives some gold labels no chance.
func Temperature(scores [][]float32, gold []int) float64 {
	const enough = 2000 // rows, for the mean confidence
	right := 1.0
	for i, row := range scores {
		if best, _ := Best(row); best == gold[i] {
			right++
		}
	}
	confidence := func(temperature float64) float64 {
		var total, n float64
		for i := 0; i < len(scores); i += 1 + len(scores)/enough {
			top, sum := slices.Max(scores[i]), 0.0
			for _, score := range scores[i] {
				sum += math.Exp(float64(score-top) / temperature)
			}
			total, n = total+1/sum, n+1
		}
		return total / n
	}
	low, high := 0.01, 100.0
	for range 14 {
		if middle := math.Sqrt(low * high); confidence(middle) > right/float64(len(scores)+2) {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Sqrt(low * high)
}
