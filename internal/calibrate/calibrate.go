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

// Predict returns the softmax of scores divided by a temperature. Ties go to the
// earlier label.
func Predict(labels []string, scores []float32, temperature float64) (erc.Prediction, error) {
	ranked := make([]erc.Score, len(labels))
	top, sum := float64(slices.Max(scores)), 0.0
	for i, label := range labels {
		ranked[i] = erc.Score{Label: label, Probability: math.Exp((float64(scores[i]) - top) / temperature)}
		sum += ranked[i].Probability
	}
	if math.IsNaN(sum) {
		return erc.Prediction{}, fmt.Errorf("the model's scores: %w", graph.ErrNotFinite)
	}
	for i := range ranked {
		ranked[i].Probability /= sum
	}
	slices.SortStableFunc(ranked, func(a, b erc.Score) int { return cmp.Compare(b.Probability, a.Probability) })
	return erc.Prediction{Label: ranked[0].Label, Confidence: ranked[0].Probability, Scores: ranked}, nil
}

// Temperature returns the one from 1/100 to 100 that makes the gold classes most
// likely. As in Platt scaling, targets are softened by 1/(n+2), so that a few
// examples, all of them right, do not make the model certain.
func Temperature(scores [][]float32, gold []int) float64 {
	doubt := 1 / float64(len(gold)+2)
	// The loss is convex in the inverse temperature, with this slope.
	slope := func(inverse float64) (total float64) {
		for i, row := range scores {
			top := float64(slices.Max(row))
			var sum, expected, mean float64
			for _, score := range row {
				p := math.Exp((float64(score) - top) * inverse)
				sum, expected, mean = sum+p, expected+p*float64(score), mean+float64(score)/float64(len(row))
			}
			total += expected/sum - (1-doubt)*float64(row[gold[i]]) - doubt*mean
		}
		return total
	}
	low, high := 0.01, 100.0
	for range 24 {
		if middle := math.Sqrt(low * high); slope(middle) > 0 {
			high = middle
		} else {
			low = middle
		}
	}
	return 1 / math.Sqrt(low*high)
}
