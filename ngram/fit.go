package ngram

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/train"
)

const maxWeights = 1 << 26 // past this, the rarest features are left out

// An example is a labelled utterance's located features.
type example struct {
	features
	tag int
}

// fitLinear trains on d.Train, and calibrates on d.Dev. If that was held out of the
// training data, it is then learnt too.
func fitLinear(ctx context.Context, m *Model, given Settings, d train.Data, heldOut bool) error {
	l := newLinear(m)
	m.scorer = l
	l.refresh()
	fit, err := l.examples(ctx, d, d.Train, true)
	if err != nil {
		return err
	}
	dev, err := l.examples(ctx, d, d.Dev, heldOut)
	if err != nil {
		return err
	}
	// More data needs fewer passes, and has more rare features that are only noise.
	s := &m.settings
	s.Epochs, s.MinCount = cmp.Or(s.Epochs, min(2+15_000/len(fit), 30)), cmp.Or(given.MinCount, min(2+len(fit)/100_000, 6))
	if heldOut {
		l.allocate(fit, dev)
	} else {
		l.allocate(fit)
	}
	for _, examples := range [][]example{fit, dev} {
		parallel.Each(len(examples), share, func(i int) { examples[i].features = l.locate(examples[i].features) })
	}

	f := fitter{
		linear: l, classWeights: d.ClassWeights(), random: rand.New(rand.NewPCG(s.Seed, 0)),
		squares: make([]float32, len(l.weights)), scores: make([]float32, l.width),
	}
	if err := f.epochs(ctx, fit, peakRate); err != nil || len(dev) == 0 {
		return err
	}
	shifts, err := l.balance(ctx, d, len(fit), dev)
	if err == nil && heldOut {
		err = f.epochs(ctx, dev, peakRate/2)
	}
	for tag, shift := range shifts {
		l.row(markUtterances)[tag] += shift / factValue
	}
	return err
}

// examples returns the labelled utterances, with features that are not yet located.
func (l *linear) examples(ctx context.Context, d train.Data, conversations []erc.Conversation, grow bool) ([]example, error) {
	var all []example
	var f features
	var arena []id // one allocation serves many examples
	err := l.eachLabelled(ctx, conversations, grow, func(p pair, label string) {
		f = l.features(f, p, grow)
		e := example{tag: d.Class(label)}
		for group, ids := range f {
			if len(arena) < len(ids) {
				arena = make([]id, max(len(ids), 1<<16))
			}
			n := copy(arena, ids)
			e.features[group], arena = arena[:n], arena[n:]
		}
		all = push(all, e)
	})
	return all, err
}

// allocate gives a row to each feature that is common enough.
func (l *linear) allocate(groups ...[]example) {
	counts := make([]int, len(l.index.nodes))
	for _, examples := range groups {
		for _, e := range examples {
			for _, ids := range e.features {
				for _, at := range ids {
					counts[at]++
				}
			}
		}
	}
	counts[markUtterances] = math.MaxInt
	rows := func() (n int) {
		for _, count := range counts {
			if count >= l.settings.MinCount {
				n++
			}
		}
		return n
	}
	for rows()*l.width > maxWeights {
		l.settings.MinCount += 1 + l.settings.MinCount/4
	}
	l.offsets, l.weights = make([]int32, len(counts)), slices.Grow(l.weights, rows()*l.width)
	for at, count := range counts {
		if count >= l.settings.MinCount {
			l.row(id(at))
		}
	}
}
