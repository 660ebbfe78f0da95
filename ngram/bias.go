package ngram

import (
	"context"
	"math"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/train"
)

// tuneBiases returns a bias to add to each class's score, and calibrates the model with it. The
// biases favour rare labels, as far as the metric rewards that on the dev data.
func (l *linear) tuneBiases(ctx context.Context, d train.Data, trainExamples int, dev []example) ([]float32, error) {
	counts := erc.CountLabels(d.Train)
	strength := 0.1
	if trainExamples < 30_000 {
		strength = 0.25 // a model of little data predicts the common labels too often
	}
	biases := func() []float32 {
		list := make([]float32, len(l.classes))
		for class, label := range l.classes {
			list[class] = float32(-strength * math.Log(float64(counts[label])))
		}
		return list
	}

	unbiased := make([][]float32, len(dev))
	parallel.Each(len(dev), turnsPerTask, func(i int) { unbiased[i] = l.logits(dev[i].features) })
	t := tuner{
		data:   d,
		logits: func() [][]float32 { return withBiases(unbiased, biases()) },
		// Too much bias costs accuracy, so a change has to gain two standard errors.
		margin: 1 / math.Sqrt(float64(len(dev))),
	}
	if err := t.start(ctx); err != nil {
		return nil, err
	}
	if err := tune(ctx, &t, &strength, []float64{0.35, 0.5}, []float64{0}); err != nil {
		return nil, err
	}
	if err := t.calibrate(l.Model); err != nil {
		return nil, err
	}
	return biases(), nil
}

func withBiases(logits [][]float32, biases []float32) [][]float32 {
	biased := make([][]float32, len(logits))
	for i, scores := range logits {
		biased[i] = make([]float32, len(scores))
		for class, score := range scores {
			biased[i][class] = score + biases[class]
		}
	}
	return biased
}
