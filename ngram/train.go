package ngram

import (
	"context"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/split"
	"github.com/erc/erc/internal/train"
)

// Train learns the labelled utterances of corpus. It chooses the settings that are
// zero, and calibrates the confidences, on dev; if that is empty it holds out a tenth of
// corpus, which it learns last. The same arguments give the same model. Of the options,
// [erc.WithEvidence] applies.
func Train(ctx context.Context, s Settings, corpus, dev []erc.Conversation, options ...erc.Option) (*Model, error) {
	m, err := newModel(s, chosen(options))
	if err != nil {
		return nil, err
	}
	training := corpus
	heldOut := len(dev) == 0
	if heldOut {
		training, dev = holdOut(corpus)
	}
	d, err := train.CheckData(training, dev, m.settings.Metric, s.Exclude)
	if err != nil {
		return nil, err
	}
	m.classes = d.Labels
	m.trainedOn = train.Fingerprints(corpus)
	for _, c := range corpus {
		if c.Labelled() {
			m.sightings.conversations++
		}
	}

	fit := fitCounting
	if s.Method == Linear {
		fit = fitLinear
	}
	if err := fit(ctx, m, s, d, heldOut); err != nil {
		return nil, err
	}
	return m, nil
}

// holdOut splits a corpus into training and dev data. If it cannot spare any, dev is empty.
func holdOut(corpus []erc.Conversation) (training, dev []erc.Conversation) {
	training, dev, err := split.HoldOut(split.Units(corpus))
	if err != nil {
		return corpus, nil
	}
	return training, dev
}

// eachLabelled calls visit with each labelled utterance, paired with the turn before it. Each
// conversation gets a new number. If learn is set, the index grows to hold the words.
func (m *Model) eachLabelled(ctx context.Context, conversations []erc.Conversation, learn bool, visit func(p pair, label string)) error {
	for _, c := range conversations {
		m.sightings.lastNumber++
		p := pair{conversation: m.sightings.lastNumber}
		for _, u := range c.Utterances {
			if err := ctx.Err(); err != nil {
				return err
			}
			p.before = p.now
			p.now = m.read(u, learn)
			if u.Label != "" {
				visit(p, u.Label)
			}
		}
	}
	return nil
}

// fitCounting counts d.Train, and tunes on d.Dev. If that was held out of the training
// data, it is then counted too.
func fitCounting(ctx context.Context, m *Model, given Settings, d train.Data, heldOut bool) error {
	c := &counting{Model: m}
	m.scorer = c
	defer c.refresh()
	learn := func(p pair, label string) { c.count(p, d.Class(label), 1) }
	if err := m.eachLabelled(ctx, d.Train, true, learn); err != nil {
		return err
	}
	if len(d.Dev) == 0 {
		return nil
	}
	if err := c.tune(ctx, given, d); err != nil {
		return err
	}
	if !heldOut {
		return nil
	}
	return m.eachLabelled(ctx, d.Dev, true, learn)
}

// tune chooses the settings that were not given, and calibrates.
func (c *counting) tune(ctx context.Context, given Settings, d train.Data) error {
	var dev []pair
	collect := func(p pair, _ string) { dev = append(dev, p) }
	if err := c.eachLabelled(ctx, d.Dev, false, collect); err != nil {
		return err
	}
	t := &tuner{data: d, logits: func() [][]float32 {
		c.refresh()
		logits := make([][]float32, len(dev))
		parallel.Each(len(dev), turnsPerTask, func(i int) { logits[i] = c.logits(dev[i]) })
		return logits
	}}
	if err := t.start(ctx); err != nil {
		return err
	}

	s := &c.settings
	if given.MinCount == 0 {
		if err := tune(ctx, t, &s.MinCount, []int{3, 5, 8, 13, 21}); err != nil {
			return err
		}
	}
	if given.LengthExponent == 0 && s.weighsLength() {
		if err := tune(ctx, t, &s.LengthExponent, []float64{0.12, 0.06}, []float64{0.5, 1}); err != nil {
			return err
		}
	}
	if given.Smoothing == 0 && s.Method == Analytical {
		if err := tune(ctx, t, &s.Smoothing, []float64{0.3, 1}, []float64{0.03, 0.01}); err != nil {
			return err
		}
	}
	return t.calibrate(c.Model)
}
