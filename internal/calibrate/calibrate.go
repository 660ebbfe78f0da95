// Package calibrate turns a model's logits into probabilities that match how often it is right.
package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// Best returns the index of the highest logit, and of the first in a tie. It is an
// error for a logit not to be finite.
func Best(logits []float32) (int, error) {
	best := 0
	for i, logit := range logits {
		if math.IsNaN(float64(logit)) || math.IsInf(float64(logit), 0) {
			return 0, fmt.Errorf("the model's scores: %w", graph.ErrNotFinite)
		}
		if logit > logits[best] {
			best = i
		}
	}
	return best, nil
}

// Predict divides the logits by a temperature, and ranks the labels by the softmax of the
// result. Ties go to the earlier label.
func Predict(labels []string, logits []float32, temperature float64) (erc.Prediction, error) {
	best, err := Best(logits)
	if err != nil {
		return erc.Prediction{}, err
	}
	scores := make([]erc.Score, len(labels))
	sum := 0.0
	for i, label := range labels {
		weight := math.Exp((float64(logits[i]) - float64(logits[best])) / temperature)
		scores[i] = erc.Score{Label: label, Probability: weight}
		sum += weight
	}
	for i := range scores {
		scores[i].Probability /= sum
	}
	slices.SortStableFunc(scores, func(a, b erc.Score) int { return cmp.Compare(b.Probability, a.Probability) })
	return erc.Prediction{Label: scores[0].Label, Confidence: scores[0].Probability, Scores: scores}, nil
}

// Temperature returns the temperature, from 1/100 to 100, at which the mean confidence
// equals the accuracy. Unlike maximum likelihood, this is not swayed by a model that gives
// some gold labels no chance.
func Temperature(logits [][]float32, gold []int) float64 {
	accuracy := smoothedAccuracy(logits, gold)

	// Confidence falls as the temperature rises, so bisect on a logarithmic scale.
	const bisections = 14
	low, high := 0.01, 100.0
	for range bisections {
		middle := math.Sqrt(low * high)
		if meanConfidence(logits, middle) > accuracy {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Sqrt(low * high)
}

// smoothedAccuracy counts one more right answer and one more wrong one, so that a few
// examples, all of them right, do not make the model certain.
func smoothedAccuracy(logits [][]float32, gold []int) float64 {
	right := 0
	for i, row := range logits {
		best, _ := Best(row) // scoring the model has already refused logits that are not finite
		if best == gold[i] {
			right++
		}
	}
	return float64(right+1) / float64(len(logits)+2)
}

// meanConfidence averages the highest probability, over an even sample of the rows.
func meanConfidence(logits [][]float32, temperature float64) float64 {
	const sampleSize = 2000
	stride := 1 + len(logits)/sampleSize
	var total, rows float64
	for i := 0; i < len(logits); i += stride {
		top := slices.Max(logits[i])
		sum := 0.0
		for _, logit := range logits[i] {
			sum += math.Exp(float64(logit-top) / temperature)
		}
		total += 1 / sum
		rows++
	}
	return total / rows
}
