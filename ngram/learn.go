package ngram

import (
	"errors"
	"slices"

	"github.com/erc/erc"
)

var errFixed = errors.New("ngram: only a counting model from New or Train can learn and forget; train this one again")

// New returns a counting model that has learnt nothing. Unlike [Train], it chooses no
// setting and does not calibrate. Of the options, [erc.WithEvidence] applies.
func New(s Settings, options ...erc.Option) (*Model, error) {
	m, err := newModel(s, chosen(options))
	if err != nil {
		return nil, err
	}
	if s.Method == Linear {
		return nil, errFixed
	}
	m.scorer = &counting{Model: m}
	return m, nil
}

// Learn counts u under its Label. before is the turn before it, or nil for a
// conversation's first. The counts are then those of training afresh, while the
// settings and the calibration stay as they were.
func (m *Model) Learn(before *erc.Utterance, u erc.Utterance) error { return m.change(before, u, 1) }

// Forget undoes Learn with the same arguments. It changes nothing, and fails, if the
// counts show that there was no such call.
func (m *Model) Forget(before *erc.Utterance, u erc.Utterance) error { return m.change(before, u, -1) }

// change learns u if sign is 1, and forgets it if sign is -1. If a count would fall below 0, it
// puts the counts back and returns an error.
func (m *Model) change(before *erc.Utterance, u erc.Utterance, sign int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.scorer == nil {
		return erc.ErrClosed
	}
	c, ok := m.scorer.(*counting)
	if !ok || m.fromFolder {
		return errFixed
	}
	if u.Label == "" {
		return errors.New("ngram: the utterance has no label")
	}
	if err := checkPair(before, u); err != nil {
		return err
	}

	class := slices.Index(m.classes, u.Label)
	if class < 0 {
		class = len(m.classes)
		m.classes = append(slices.Clip(m.classes), u.Label)
	}
	defer c.refresh()
	p := m.pair(before, u, true)
	valid := c.count(p, class, sign)
	if !valid {
		c.count(p, class, -sign)
		return errors.New("ngram: that utterance was not learnt under that label")
	}
	return nil
}

func checkPair(before *erc.Utterance, u erc.Utterance) error {
	if before != nil {
		if err := before.Check(); err != nil {
			return err
		}
	}
	return u.Check()
}
