package mplp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/calibrate"
)

// inferenceBatch is how many utterances are classified together.
const inferenceBatch = 32

// A Model is a trained MPLP. It is an [erc.Classifier], an [erc.BulkClassifier] and
// an [erc.Stepper], and is safe for concurrent use.
type Model struct {
	layout      *layout
	labels      []string
	temperature float64
	evidence    bool

	mu             sync.RWMutex // read-locked for each batch, and locked to close
	closed         bool
	stage1, stage2 graph.Runner // the second may be nil
	experience     *experience  // may be nil
}

// Labels returns the labels in sorted order.
func (m *Model) Labels() []string { return slices.Clone(m.labels) }

// Classify implements [erc.Classifier].
func (m *Model) Classify(ctx context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	all, err := m.ClassifyAll(ctx, []erc.Conversation{c})
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// ClassifyAll fills its batches across conversations.
func (m *Model) ClassifyAll(ctx context.Context, cs []erc.Conversation) ([][]erc.Prediction, error) {
	left := 0
	for _, c := range cs {
		if err := c.Check(); err != nil {
			return nil, err
		}
		left += len(c.Utterances)
	}
	flat := make([]erc.Prediction, 0, left)
	var batch []*example
	for _, c := range cs {
		var earlier []*turn
		for _, u := range c.Utterances {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			e := m.layout.example(earlier, u)
			batch, earlier, left = append(batch, e), m.layout.after(e), left-1
			if len(batch) == inferenceBatch || left == 0 {
				predictions, err := m.predict(ctx, batch)
				if err != nil {
					return nil, err
				}
				flat, batch = append(flat, predictions...), nil
			}
		}
	}
	all := make([][]erc.Prediction, len(cs))
	for i, c := range cs {
		all[i], flat = slices.Clip(flat[:len(c.Utterances)]), flat[len(c.Utterances):]
	}
	return all, nil
}

// Window counts the turns of the history prompt, and the context of its oldest.
func (m *Model) Window() int {
	if m.layout.usesHistory() {
		return m.layout.History + m.layout.Context
	}
	return m.layout.Context
}

// A state is the remembered turns of a conversation.
type state struct {
	model *Model
	turns []*turn
}

// Step implements [erc.Stepper].
func (m *Model) Step(ctx context.Context, s erc.State, u erc.Utterance) (erc.Prediction, erc.State, error) {
	before, _ := s.(state)
	if s != nil && before.model != m {
		return erc.Prediction{}, s, errors.New("mplp: the state is from another model")
	}
	if err := u.Check(); err != nil {
		return erc.Prediction{}, s, err
	}
	e := m.layout.example(before.turns, u)
	predictions, err := m.predict(ctx, []*example{e})
	if err != nil {
		return erc.Prediction{}, s, err
	}
	return predictions[0], state{m, m.layout.after(e)}, nil
}

// predict runs both stages. An example's earlier turns are in this batch or a past one.
func (m *Model) predict(ctx context.Context, batch []*example) ([]erc.Prediction, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.closed {
		return nil, erc.ErrClosed
	}
	out, err := m.stage1.Run(ctx, classifyEntry, m.layout.stage1Inputs(batch))
	if err != nil {
		return nil, err
	}
	for i, e := range batch {
		e.feature = out["features"].Row(i)
	}
	if m.experience != nil {
		if err := m.experience.recall(ctx, batch, m.layout.K, span{}); err != nil {
			return nil, err
		}
	}
	if m.stage2 != nil {
		if out, err = m.stage2.Run(ctx, classifyEntry, m.layout.stage2Inputs(batch)); err != nil {
			return nil, err
		}
	}
	predictions := make([]erc.Prediction, len(batch))
	for i := range batch {
		if predictions[i], err = calibrate.Predict(m.labels, out["logits"].Row(i), m.temperature); err != nil {
			return nil, fmt.Errorf("mplp: %w", err)
		}
	}
	if m.evidence {
		m.explain(predictions, batch, out["history"].Data, out["experience"].Data)
	}
	return predictions, nil
}

// explain lists what went into the two prompts, given the weights for the whole batch.
func (m *Model) explain(predictions []erc.Prediction, batch []*example, turnWeights, hitWeights []float32) {
	for i, e := range batch {
		p := &predictions[i]
		for _, t := range m.layout.historyOf(e) {
			p.Evidence = append(p.Evidence, erc.Evidence{Kind: erc.EarlierTurn, Speaker: t.Speaker, Text: t.Text, Weight: float64(turnWeights[0])})
			turnWeights = turnWeights[1:]
		}
		for _, h := range e.hits {
			p.Evidence = append(p.Evidence, erc.Evidence{Kind: erc.Example, Speaker: h.Speaker, Text: h.Text, Label: h.Label, Weight: float64(hitWeights[0])})
			hitWeights = hitWeights[1:]
		}
	}
}

// Close waits for running batches and frees the model. Later calls, and the rest of
// running ones, fail with [erc.ErrClosed].
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil
	}
	m.closed = true
	err := m.experience.Close()
	for _, r := range []graph.Runner{m.stage1, m.stage2} {
		if r != nil {
			err = errors.Join(err, r.Close())
		}
	}
	return err
}
