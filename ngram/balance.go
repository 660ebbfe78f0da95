package ngram

import (
	"context"
	"math"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/train"
)

// balance chooses how far to lean from the common tags toward the rare, which F1
// rewards, and then calibrates. It returns what to add to each tag's score.
func (l *linear) balance(ctx context.Context, d train.Data, examples int, dev []example) ([]float32, error) {
	counts, lean := erc.CountLabels(d.Train), 0.1
	if examples < 30_000 {
		lean = 0.25 // a model of little data clings to the common tags
	}
	shifts := func() []float32 {
		shifts := make([]float32, len(l.tags))
		for tag, label := range l.tags {
			shifts[tag] = float32(-lean * math.Log(float64(counts[label])))
		}
		return shifts
	}
	plain := make([][]float32, len(dev))
	parallel.Each(len(dev), share, func(i int) { plain[i] = l.logits(dev[i].features) })
	t := tuner{ctx: ctx, data: d, logits: func() [][]float32 {
		logits, shifts := slices.Collect(slices.Chunk(slices.Concat(plain...), len(l.tags))), shifts()
		for _, scores := range logits {
			for tag, shift := range shifts {
				scores[tag] += shift
			}
		}
		return logits
	}}
	// Leaning too far costs accuracy, so a move has to gain two standard errors.
	if t.margin = 1 / math.Sqrt(float64(len(dev))); !climb(&t, &lean, 0.35, 0.5) {
		climb(&t, &lean, 0)
	}
	return shifts(), t.finish(l.Model)
}
