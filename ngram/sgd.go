package ngram

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// These were chosen on the training and dev sets of Switchboard, MELD and DailyDialog.
const (
	peakRate   = 0.6  // it falls to 0 in a straight line
	restraint  = 0.02 // AdaGrad's starting sum of squares, which holds rare features near 0
	dropout    = 0.1  // the share of words and n-grams left out of each step
	negligible = 0.01 // a tag that is less likely is not updated, unless there are very many
)

// A fitter trains a linear model by AdaGrad on the cross-entropy, regularised by dropout.
type fitter struct {
	*linear
	classWeights []float32
	random       *rand.Rand
	squares      []float32 // by weight: its summed squared gradients

	scores []float32
	kept   features
	moves  []move
}

type move struct {
	tag      int
	gradient float32
}

func (f *fitter) epochs(ctx context.Context, examples []example, rate float32) error {
	total, done := f.settings.Epochs*len(examples), 0
	for range f.settings.Epochs {
		f.random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		for i := range examples {
			if err := ctx.Err(); err != nil {
				return err
			}
			f.step(&examples[i], rate*float32(total-done)/float32(total))
			done++
		}
	}
	return nil
}

func (f *fitter) step(e *example, rate float32) {
	var values [len(features{})]float32
	clear(f.scores)
	for group, rows := range e.features {
		f.kept[group], values[group] = append(f.kept[group][:0], rows...), e.value(group)
		if group != facts {
			f.kept[group] = slices.DeleteFunc(f.kept[group], func(int32) bool { return f.random.Float64() < dropout })
			values[group] /= float32(1 - dropout)
		}
		f.sum(f.scores, f.kept[group], values[group])
	}
	f.gradient(e.tag)
	for group, rows := range f.kept {
		for _, m := range f.moves {
			g, weights, squares := values[group]*m.gradient, f.weights[m.tag:], f.squares[m.tag:]
			for _, row := range rows {
				squares[row] += g * g
				weights[row] -= rate * g / float32(math.Sqrt(float64(restraint+squares[row])))
			}
		}
	}
}

// gradient turns the scores into moves.
func (f *fitter) gradient(gold int) {
	scores := f.scores[:len(f.tags)]
	top, total := slices.Max(scores), float32(0)
	for tag, score := range scores {
		if scores[tag] = 0; score > top-6 {
			scores[tag] = float32(math.Exp(float64(score - top)))
			total += scores[tag]
		}
	}
	// The gold tag gains what the others lose, so that leaving some out biases no sum.
	gain, least := float32(0), total*min(negligible, 0.5/float32(len(scores)))
	f.moves = f.moves[:0]
	for tag, p := range scores {
		if tag != gold && p > least {
			g := f.classWeights[gold] * p / total
			f.moves, gain = append(f.moves, move{tag, g}), gain+g
		}
	}
	if gain > 0 {
		f.moves = append(f.moves, move{gold, -gain})
	}
}
