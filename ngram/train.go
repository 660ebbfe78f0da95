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
	m, err := newModel(s, options)
	if err != nil {
		return nil, err
	}
	fit, heldOut := corpus, len(dev) == 0
	if heldOut {
		fit, dev = holdOut(corpus)
	}
	d, err := train.CheckData(fit, dev, m.settings.Metric, s.Exclude)
	if err != nil {
		return nil, err
	}
	m.tags, m.trainedOn = d.Labels, train.Fingerprints(corpus)
	if s.Method == Linear {
		err = fitLinear(ctx, m, s, d, heldOut)
	} else {
		err = fitCounting(ctx, m, s, d, heldOut)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// holdOut holds nothing out of a corpus that cannot spare it.
func holdOut(corpus []erc.Conversation) (fit, dev []erc.Conversation) {
	fit, dev, err := split.HoldOut(split.Units(corpus))
	if err != nil {
		return corpus, nil
	}
	return fit, dev
}

// eachLabelled calls visit for each labelled utterance.
func (m *Model) eachLabelled(ctx context.Context, conversations []erc.Conversation, grow bool, visit func(p pair, label string)) error {
	for _, c := range conversations {
		for u, p := range m.index.pairs(c, grow) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if u.Label != "" {
				visit(p, u.Label)
			}
		}
	}
	return nil
}

func fitCounting(ctx context.Context, m *Model, given Settings, d train.Data, heldOut bool) error {
	c := &counting{Model: m}
	m.scorer = c
	defer c.refresh()
	learn := func(p pair, label string) { c.count(p, d.Class(label), 1) }
	if err := m.eachLabelled(ctx, d.Train, true, learn); err != nil || len(d.Dev) == 0 {
		return err
	}

	var dev []pair
	if err := m.eachLabelled(ctx, d.Dev, false, func(p pair, _ string) { dev = append(dev, p) }); err != nil {
		return err
	}
	t := tuner{ctx: ctx, data: d, logits: func() [][]float32 {
		c.refresh()
		logits := make([][]float32, len(dev))
		parallel.Each(len(dev), share, func(i int) { logits[i] = m.logits(dev[i]) })
		return logits
	}}
	s := &m.settings
	if given.MinCount == 0 {
		climb(&t, &s.MinCount, 3, 5, 8, 13, 21)
	}
	if given.LengthExponent == 0 && s.weighsLength() && !climb(&t, &s.LengthExponent, 0.12, 0.06) {
		climb(&t, &s.LengthExponent, 0.5, 1)
	}
	if given.Smoothing == 0 && s.Method == Analytical && !climb(&t, &s.Smoothing, 0.3, 1) {
		climb(&t, &s.Smoothing, 0.03, 0.01)
	}
	if err := t.finish(m); err != nil || !heldOut {
		return err
	}
	return m.eachLabelled(ctx, d.Dev, true, learn)
}
