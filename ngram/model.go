package ngram

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/train"
)

// A Model is an [erc.Classifier], an [erc.BulkClassifier] and an [erc.Stepper]. All its
// methods are safe for concurrent use.
type Model struct {
	mu          sync.RWMutex
	settings    Settings
	computation computation
	index       *index
	scorer      scorer // nil once closed
	sightings   sightings
	evidence    bool
	fromFolder  bool // so it lacks the n-grams that are not saved

	// A class is a label's number, which stays the same as labels are learnt and forgotten.
	classes []string // the label of each
	active  []int    // the classes that have examples, in the order of their labels
	labels  []string // those labels

	dev       train.Verdict
	trainedOn []uint64
}

// A scorer is the arithmetic of a method.
type scorer interface {
	// score returns a logit for each class.
	score(p pair) []float64
	// explain returns how much some sequences favour a class over its rival.
	explain(p pair, class, rival int) map[id]float64
	// saved yields a sequence's numbers by class.
	saved(at id) iter.Seq2[int, float64]
	// restore takes back a saved number, and reports whether it is valid.
	restore(at id, class int, value float64) bool
	// refresh must follow the last call of restore.
	refresh()
}

// chosen returns the Options that result from applying each option in turn.
func chosen(options []erc.Option) erc.Options {
	var o erc.Options
	for _, option := range options {
		option(&o)
	}
	return o
}

// newModel returns a model that has no scorer yet.
func newModel(s Settings, o erc.Options) (*Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	return &Model{
		settings:    s.filled(),
		computation: computation{Sampled: true},
		index:       newIndex(),
		evidence:    o.Evidence,
		dev:         train.Verdict{Temperature: 1},
	}, nil
}

// activate sets the classes that predictions choose from.
func (m *Model) activate(hasExamples func(class int) bool) {
	m.active = nil
	for class := range m.classes {
		if hasExamples(class) {
			m.active = append(m.active, class)
		}
	}
	slices.SortFunc(m.active, func(a, b int) int { return strings.Compare(m.classes[a], m.classes[b]) })
	m.labels = nil
	for _, class := range m.active {
		m.labels = append(m.labels, m.classes[class])
	}
}

// Labels returns the labels that the model has examples of, in sorted order.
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

// TrainedOn reports whether [Train] was given a conversation with c's [erc.Conversation.Fingerprint].
func (m *Model) TrainedOn(c erc.Conversation) bool {
	_, found := slices.BinarySearch(m.trainedOn, c.Fingerprint())
	return found
}

// ErrUntrained is returned by a model that has no example to go by.
var ErrUntrained = errors.New("ngram: the model has learnt no labelled utterance")

// ready returns an error unless the model can classify.
func (m *Model) ready() error {
	if m.scorer == nil {
		return erc.ErrClosed
	}
	if len(m.active) == 0 {
		return ErrUntrained
	}
	return nil
}

// Close makes later calls fail with [erc.ErrClosed]. A model that is simply dropped
// needs no closing.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scorer = nil
	m.index = nil
	m.sightings = sightings{}
	return nil
}
