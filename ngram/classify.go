package ngram

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/calibrate"
	"github.com/erc/erc/internal/parallel"
)

// turnsPerTask is how many utterances are worth a goroutine.
const turnsPerTask = 64

// Classify implements [erc.Classifier].
func (m *Model) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := m.ready(); err != nil {
		return nil, err
	}
	if err := c.Check(); err != nil {
		return nil, err
	}

	turns := make([]turn, 1+len(c.Utterances)) // an empty one stands before the first
	err := parallel.For(len(c.Utterances), turnsPerTask, func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		turns[i+1] = m.read(c.Utterances[i], false)
		return nil
	})
	if err != nil {
		return nil, err
	}

	predictions := make([]erc.Prediction, len(c.Utterances))
	err = parallel.For(len(c.Utterances), turnsPerTask, func(i int) (err error) {
		if err := ctx.Err(); err != nil {
			return err
		}
		predictions[i], err = m.predict(pair{before: turns[i], now: turns[i+1]}, m.evidence)
		return err
	})
	if err != nil {
		return nil, err
	}
	return predictions, nil
}

// ClassifyAll classifies each conversation, spreading the work over the cores.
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
	if err := ctx.Err(); err != nil {
		return erc.Prediction{}, s, err
	}
	p, err := m.predictOne(before, u, m.evidence)
	if err != nil {
		return erc.Prediction{}, s, err
	}
	return p, &u, nil
}

// Explain labels u and gives the evidence. before is the turn before u, or nil for a
// conversation's first. Unlike [erc.WithEvidence], it does not slow the model's other calls.
func (m *Model) Explain(before *erc.Utterance, u erc.Utterance) (erc.Prediction, error) {
	return m.predictOne(before, u, true)
}

func (m *Model) predictOne(before *erc.Utterance, u erc.Utterance, withEvidence bool) (erc.Prediction, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := m.ready(); err != nil {
		return erc.Prediction{}, err
	}
	if err := u.Check(); err != nil {
		return erc.Prediction{}, err
	}
	return m.predict(m.pair(before, u, false), withEvidence)
}

func (m *Model) predict(p pair, withEvidence bool) (erc.Prediction, error) {
	prediction, err := calibrate.Predict(m.labels, m.logits(p), m.dev.Temperature)
	if err != nil {
		return erc.Prediction{}, err
	}
	if withEvidence && len(m.labels) > 1 {
		prediction.Evidence = m.evidenceFor(p, prediction.Scores[0].Label, prediction.Scores[1].Label)
	}
	return prediction, nil
}

// logits returns a score for each label, shifted so that the highest is 0. The shift keeps close
// scores distinct in float32.
func (m *Model) logits(p pair) []float32 {
	scores := m.scorer.score(p)
	top := scores[m.active[0]]
	for _, class := range m.active {
		if scores[class] > top {
			top = scores[class]
		}
	}
	logits := make([]float32, len(m.active))
	for i, class := range m.active {
		logits[i] = float32(scores[class] - top)
	}
	return logits
}

const maxEvidence = 5

// evidenceFor returns the strongest reasons to prefer a label to its rival.
func (m *Model) evidenceFor(p pair, label, rival string) []erc.Evidence {
	var evidence []erc.Evidence
	labelClass := slices.Index(m.classes, label)
	rivalClass := slices.Index(m.classes, rival)
	for sequence, weight := range m.scorer.explain(p, labelClass, rivalClass) {
		if weight <= 0 {
			continue
		}
		e := erc.Evidence{Kind: erc.NGram, Text: m.index.phrase(sequence), Label: label, Weight: weight}
		if m.index.isFact(sequence) { // such as the turn's length, or a change of speaker
			e.Kind = erc.Feature
		}
		evidence = append(evidence, e)
	}
	slices.SortFunc(evidence, func(a, b erc.Evidence) int {
		if a.Weight != b.Weight {
			return cmp.Compare(b.Weight, a.Weight)
		}
		return strings.Compare(a.Text, b.Text)
	})
	return evidence[:min(len(evidence), maxEvidence)]
}
