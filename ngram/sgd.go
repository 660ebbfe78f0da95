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
	dropout    = 0.1  // the fraction of words and n-grams left out of each step
	negligible = 0.01 // a class that is less likely is not updated, unless there are very many
	farBehind  = 6    // a class whose score trails the best by this has no probability
)

// A fitter trains a linear model by AdaGrad on the cross-entropy, regularised by dropout.
type fitter struct {
	*linear
	classWeights []float32
	random       *rand.Rand
	update       func(rows []int32, value float32, gradients []gradient, rate float32)

	// Each step reuses these.
	scores    []float32
	kept      features // after dropout
	gradients []gradient
}

func newFitter(l *linear, classWeights []float32) *fitter {
	return &fitter{
		linear:       l,
		classWeights: classWeights,
		random:       rand.New(rand.NewPCG(l.settings.Seed, 0)),
		update:       l.weights.optimiser(),
		scores:       make([]float32, paddedWidth(len(l.classes))),
	}
}

// fit trains on the examples for the set number of epochs, shuffling them in place before each. The
// learning rate falls linearly from rate to 0.
func (f *fitter) fit(ctx context.Context, examples []example, rate float32) error {
	total := f.settings.Epochs * len(examples)
	done := 0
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

// step takes one AdaGrad step on an example, with dropout on its words and n-grams.
func (f *fitter) step(e *example, rate float32) {
	var values [groups]float32
	clear(f.scores)
	for group, rows := range e.features {
		f.kept[group] = append(f.kept[group][:0], rows...)
		values[group] = e.value(group)
		if group != facts {
			f.kept[group] = slices.DeleteFunc(f.kept[group], func(int32) bool { return f.random.Float64() < dropout })
			values[group] /= float32(1 - dropout)
		}
		f.weights.sum(f.scores, f.kept[group], values[group])
	}
	f.setGradients(e.class)
	for group, rows := range f.kept {
		f.update(rows, values[group], f.gradients, rate)
	}
}

// setGradients fills f.gradients with the cross-entropy's gradient for each class's score, leaving
// out classes of negligible probability. It overwrites f.scores.
func (f *fitter) setGradients(gold int) {
	odds := f.scores[:len(f.classes)]
	top := slices.Max(odds)
	var total float32
	for class, score := range odds {
		odds[class] = 0
		if score > top-farBehind {
			odds[class] = float32(math.Exp(float64(score - top)))
			total += odds[class]
		}
	}

	// The gold class gains what the others lose, so that leaving some out biases no sum.
	var gain float32
	least := total * min(negligible, 0.5/float32(len(odds)))
	f.gradients = f.gradients[:0]
	for class, p := range odds {
		if class != gold && p > least {
			g := f.classWeights[gold] * p / total
			f.gradients = append(f.gradients, gradient{class: class, value: g})
			gain += g
		}
	}
	if gain > 0 {
		f.gradients = append(f.gradients, gradient{class: gold, value: -gain})
	}
}
