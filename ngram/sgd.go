package ngram

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/train"
)

// These were chosen on the training and dev sets of Switchboard, MELD and DailyDialog.
const (
	peakRate   = 0.6  // it falls to 0 in a straight line
	restraint  = 0.02 // AdaGrad's starting sum of squares, which holds rare features near 0
	dropout    = 0.1  // the share of words and n-grams left out of each step
	negligible = 0.01 // a tag that is less likely is not updated
)

const maxWeights = 1 << 27 // past this, the rarest features are left out

// An example is a labelled utterance's located features.
type example struct {
	features
	tag int
}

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
		inParallel(len(examples), func(i int) { examples[i].features = l.locate(examples[i].features) })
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
	gain := float32(0)
	f.moves = f.moves[:0]
	for tag, p := range scores {
		if tag != gold && p > negligible*total {
			g := f.classWeights[gold] * p / total
			f.moves, gain = append(f.moves, move{tag, g}), gain+g
		}
	}
	if gain > 0 {
		f.moves = append(f.moves, move{gold, -gain})
	}
}
