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
	m, err := newModel(s, options)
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

func (m *Model) change(before *erc.Utterance, u erc.Utterance, sign int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	c, ok := m.scorer.(*counting)
	switch {
	case m.scorer == nil:
		return erc.ErrClosed
	case !ok || m.pruned:
		return errFixed
	case u.Label == "":
		return errors.New("ngram: the utterance has no label")
	}
	for _, given := range []*erc.Utterance{before, &u} {
		if given != nil && given.Check() != nil {
			return given.Check()
		}
	}
	if !slices.Contains(m.tags, u.Label) {
		m.tags = append(slices.Clip(m.tags), u.Label)
	}
	defer c.refresh()
	p, tag := m.pair(before, u, true), slices.Index(m.tags, u.Label)
	if !c.count(p, tag, sign) {
		c.count(p, tag, -sign)
		return errors.New("ngram: that utterance was not learnt under that label")
	}
	return nil
}
