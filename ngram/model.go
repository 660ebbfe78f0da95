package ngram

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/calibrate"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/train"
)

// A Model is an [erc.Classifier], an [erc.BulkClassifier] and an [erc.Stepper]. All its
// methods are safe for concurrent use.
type Model struct {
	mu       sync.RWMutex
	settings Settings
	index    *index
	scorer   scorer // nil once closed
	evidence bool
	pruned   bool // it was opened from a folder, which lacks the rare n-grams

	tags   []string // in the order in which they were met
	active []int    // the tags that have examples, in the order of their names
	labels []string // those names

	dev       train.Verdict
	trainedOn []uint64
}

// share is how many utterances are worth a goroutine.
const share = 64

// A scorer is the arithmetic of a method. Tags are places in Model.tags.
type scorer interface {
	// score returns a logit for each tag.
	score(p pair) []float64
	// explain returns how much some sequences favour a tag over its rival.
	explain(p pair, tag, rival int) map[id]float64
	// saved yields a sequence's numbers by tag. restore takes one back, if it is valid,
	// and refresh follows the last.
	saved(at id) iter.Seq2[int, float64]
	restore(at id, tag int, value float64) bool
	refresh()
}

func newModel(s Settings, options []erc.Option) (*Model, error) {
	var o erc.Options
	for _, option := range options {
		option(&o)
	}
	return &Model{settings: s.filled(), index: newIndex(), dev: train.Verdict{Temperature: 1}, evidence: o.Evidence}, s.Check()
}

func (m *Model) activate(has func(tag int) bool) {
	m.active, m.labels = nil, nil
	for tag := range m.tags {
		if has(tag) {
			m.active = append(m.active, tag)
		}
	}
	slices.SortFunc(m.active, func(a, b int) int { return strings.Compare(m.tags[a], m.tags[b]) })
	for _, tag := range m.active {
		m.labels = append(m.labels, m.tags[tag])
	}
}

// Labels returns the tags that the model has examples of, in sorted order.
func (m *Model) Labels() []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Clone(m.labels)
}

// Settings returns the model's settings, with those that training chose.
func (m *Model) Settings() Settings { return m.settings.filled() }

// Dev returns the settings' metric on the dev data, or 0 if there was none. After
// [Train] it also returns the labels there that the model never got right.
func (m *Model) Dev() (score float64, missed []string) {
	return m.dev.Score, slices.Clone(m.dev.Missed)
}

// ErrUntrained is returned by a model that has no example to go by.
var ErrUntrained = errors.New("ngram: the model has learnt no tagged utterance")

func (m *Model) ready() error {
	switch {
	case m.scorer == nil:
		return erc.ErrClosed
	case len(m.active) == 0:
		return ErrUntrained
	}
	return nil
}

// Classify implements [erc.Classifier].
func (m *Model) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := cmp.Or(m.ready(), c.Check()); err != nil {
		return nil, err
	}
	turns := make([]turn, 1+len(c.Utterances))
	parallel.Each(len(c.Utterances), share, func(i int) {
		if ctx.Err() == nil {
			turns[i+1] = m.index.read(c.Utterances[i], false)
		}
	})
	predictions := make([]erc.Prediction, len(c.Utterances))
	err := parallel.For(len(c.Utterances), share, func(i int) (err error) {
		if err = ctx.Err(); err == nil {
			predictions[i], err = m.predict(pair{turns[i], turns[i+1]}, m.evidence)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return predictions, nil
}

// ClassifyAll spreads the conversations over the cores.
func (m *Model) ClassifyAll(ctx context.Context, cs []erc.Conversation) ([][]erc.Prediction, error) {
	all := make([][]erc.Prediction, len(cs))
	err := parallel.For(len(cs), 1, func(i int) (err error) {
		all[i], err = m.Classify(ctx, cs[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Window is 1: no method looks past the turn before.
func (m *Model) Window() int { return 1 }

// Step implements [erc.Stepper].
func (m *Model) Step(ctx context.Context, s erc.State, u erc.Utterance) (erc.Prediction, erc.State, error) {
	before, ok := s.(*erc.Utterance)
	if s != nil && !ok {
		return erc.Prediction{}, s, errors.New("ngram: the state is from another kind of model")
	}
	p, err := m.predictOne(before, u, m.evidence)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return erc.Prediction{}, s, err
	}
	return p, &u, nil
}

// Explain labels u, which follows before or is the first turn if that is nil, and gives the
// evidence even without [erc.WithEvidence], which makes every call twice as slow.
func (m *Model) Explain(before *erc.Utterance, u erc.Utterance) (erc.Prediction, error) {
	return m.predictOne(before, u, true)
}

func (m *Model) predictOne(before *erc.Utterance, u erc.Utterance, evidence bool) (erc.Prediction, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := cmp.Or(m.ready(), u.Check()); err != nil {
		return erc.Prediction{}, err
	}
	return m.predict(m.pair(before, u, false), evidence)
}

func (m *Model) pair(before *erc.Utterance, u erc.Utterance, grow bool) pair {
	p := pair{now: m.index.read(u, grow)}
	if before != nil {
		p.before = m.index.read(*before, grow)
	}
	return p
}

// logits returns a score for each label, the best being 0, which float32 keeps apart.
func (m *Model) logits(p pair) []float32 {
	scores := m.scorer.score(p)
	top := scores[m.active[0]]
	for _, tag := range m.active {
		if scores[tag] > top {
			top = scores[tag]
		}
	}
	logits := make([]float32, len(m.active))
	for i, tag := range m.active {
		logits[i] = float32(scores[tag] - top)
	}
	return logits
}

func (m *Model) predict(p pair, evidence bool) (erc.Prediction, error) {
	prediction, err := calibrate.Predict(m.labels, m.logits(p), m.dev.Temperature)
	if err == nil && evidence && len(m.labels) > 1 {
		prediction.Evidence = m.explain(p, prediction.Scores[0].Label, prediction.Scores[1].Label)
	}
	return prediction, err
}

const maxEvidence = 5

func (m *Model) explain(p pair, label, rival string) (evidence []erc.Evidence) {
	reasons := m.scorer.explain(p, slices.Index(m.tags, label), slices.Index(m.tags, rival))
	for at, weight := range reasons {
		e := erc.Evidence{Kind: erc.NGram, Text: m.index.phrase(at), Label: label, Weight: weight}
		if m.index.isFact(at) {
			e.Kind = erc.Feature
		}
		if e.Weight > 0 {
			evidence = append(evidence, e)
		}
	}
	slices.SortFunc(evidence, func(a, b erc.Evidence) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(a.Text, b.Text))
	})
	return evidence[:min(len(evidence), maxEvidence)]
}

// Close makes later calls fail with [erc.ErrClosed]. A model that is simply dropped
// needs no closing.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scorer, m.index = nil, nil
	return nil
}
