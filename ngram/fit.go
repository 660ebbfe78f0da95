package ngram

import (
	"context"
	"math"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/train"
)

const maxDenseWeights = 1 << 26 // past this, the rarest features are left out

// An example is a labelled utterance's features.
type example struct {
	features
	class int
}

// fitLinear trains on d.Train, and calibrates on d.Dev. If that was held out of the
// training data, it is then learnt too.
func fitLinear(ctx context.Context, m *Model, given Settings, d train.Data, heldOut bool) error {
	l := newLinear(m)
	m.scorer = l
	l.refresh()
	training, err := l.examples(ctx, d, d.Train, true)
	if err != nil {
		return err
	}
	dev, err := l.examples(ctx, d, d.Dev, heldOut)
	if err != nil {
		return err
	}

	// More data needs fewer passes, and has more rare features that are only noise.
	if given.Epochs == 0 {
		m.settings.Epochs = min(2+15_000/len(training), 30)
	}
	if given.MinCount == 0 {
		m.settings.MinCount = min(2+len(training)/100_000, 6)
	}
	learnt := [][]example{training}
	if heldOut {
		learnt = append(learnt, dev)
	}
	l.addRows(learnt)
	l.locateAll(training)
	l.locateAll(dev)
	l.addSparseWeights(learnt)

	f := newFitter(l, d.ClassWeights())
	if err := f.fit(ctx, training, peakRate); err != nil {
		return err
	}
	if len(dev) == 0 {
		return nil
	}
	biases, err := l.tuneBiases(ctx, d, len(training), dev)
	if err != nil {
		return err
	}
	if heldOut {
		if err := f.fit(ctx, dev, peakRate/2); err != nil {
			return err
		}
	}
	for class, bias := range biases {
		l.weights.add(l.rowOf[markUtterances], class, bias/factValue)
	}
	return nil
}

// examples returns the features and class of each labelled utterance. The features are still
// sequence ids, which locateAll turns into rows. If learn is set, the index grows to hold them.
func (l *linear) examples(ctx context.Context, d train.Data, conversations []erc.Conversation, learn bool) ([]example, error) {
	var all []example
	var f features
	var arena []id // one allocation serves many examples
	err := l.eachLabelled(ctx, conversations, learn, func(p pair, label string) {
		f = l.features(f, p, learn)
		e := example{class: d.Class(label)}
		for group, ids := range f {
			if len(arena) < len(ids) {
				arena = make([]id, max(len(ids), 1<<16))
			}
			n := copy(arena, ids)
			e.features[group] = arena[:n]
			arena = arena[n:]
		}
		all = push(all, e)
		if learn {
			l.addSightings(f, p)
		}
	})
	return all, err
}

// addSightings records that a pair's features were seen in its conversation, which decides whether
// they may be saved. It leaves out any that hold a private token.
func (l *linear) addSightings(f features, p pair) {
	if p.before.hasPrivate() || p.now.hasPrivate() {
		f = l.features(features{}, pair{before: p.before.redacted(), now: p.now.redacted()}, false)
	}
	for _, ids := range f {
		l.sightings.add(ids, p.conversation, 1)
	}
}

// addRows gives a row of weights to each feature that occurs at least MinCount times. It first
// raises MinCount if dense weights would otherwise exceed maxDenseWeights.
func (l *linear) addRows(learnt [][]example) {
	counts := make([]int, len(l.index.nodes))
	for _, examples := range learnt {
		for _, e := range examples {
			for _, ids := range e.features {
				for _, at := range ids {
					counts[at]++
				}
			}
		}
	}
	counts[markUtterances] = math.MaxInt // the bias always has a row

	if dense, ok := l.weights.(*denseWeights); ok {
		for countAtLeast(counts, l.settings.MinCount)*dense.width > maxDenseWeights {
			l.settings.MinCount += 1 + l.settings.MinCount/4
		}
		dense.values = slices.Grow(dense.values, countAtLeast(counts, l.settings.MinCount)*dense.width)
	}
	l.rowOf = make([]int32, len(counts))
	for at, count := range counts {
		if count >= l.settings.MinCount {
			l.ensureRow(id(at))
		}
	}
}

func countAtLeast(counts []int, least int) int {
	n := 0
	for _, count := range counts {
		if count >= least {
			n++
		}
	}
	return n
}

// locateAll replaces each example's sequence ids with their rows of weights.
func (l *linear) locateAll(examples []example) {
	parallel.Each(len(examples), turnsPerTask, func(i int) { examples[i].features = l.locate(examples[i].features) })
}

// addSparseWeights gives each located feature a weight for the classes that it occurs with.
// Dense rows have theirs already.
func (l *linear) addSparseWeights(learnt [][]example) {
	sparse, ok := l.weights.(*sparseWeights)
	if !ok {
		return
	}
	for _, examples := range learnt {
		for _, e := range examples {
			for _, rows := range e.features {
				for _, row := range rows {
					sparse.add(row, e.class, 0)
				}
			}
		}
	}
}
