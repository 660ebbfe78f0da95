package mplp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/calibrate"
	"github.com/erc/erc/internal/parts"
	"github.com/erc/erc/internal/turns"
)

// Model is the handle that [Open] returns. Concurrent calls on it share batches.
type Model = erc.Model

// inferenceBatch returns how many utterances are classified together.
func inferenceBatch(r graph.Runner) int {
	const (
		usualBatch  = 16
		usualTokens = 64 // in an utterance with its context
	)
	return max(1, parts.BatchTokens(r, usualBatch*usualTokens)/usualTokens)
}

// A predictor runs the stages of an open model.
type predictor struct {
	layout      *layout
	labels      []string
	temperature float64
	evidence    bool
	stage1      graph.Runner
	stage2      graph.Runner // may be nil
	experience  *experience  // may be nil
}

func (p *predictor) model() *turns.Model[turn] {
	window := p.layout.Context
	if p.layout.usesHistory() {
		window += p.layout.History // the oldest turn of the prompt has its context too
	}
	return turns.NewModel(turns.Network[turn]{
		Reader:  p.layout.reader(),
		Labels:  p.labels,
		Window:  window,
		Predict: p.predict,
		Cost:    func(*turns.Target[turn]) int { return 1 },
		Budget:  inferenceBatch(p.stage1),
		Close:   p.close,
	})
}

// predict classifies a batch of targets and sets each one's Prediction. A target that is marked
// Past gets only its feature, for later turns to read.
func (p *predictor) predict(ctx context.Context, targets []*turns.Target[turn]) error {
	var batch, past []*example // a past turn needs only its feature
	var predictions []*erc.Prediction
	for _, t := range targets {
		e := &example{turn: t.Turn, earlier: t.Earlier}
		if t.Past {
			past = append(past, e)
			continue
		}
		batch = append(batch, e)
		predictions = append(predictions, &t.Prediction)
	}
	out, err := p.run(ctx, batch, past)
	if err != nil {
		return err
	}

	for i, prediction := range predictions {
		*prediction, err = calibrate.Predict(p.labels, out["logits"].Row(i), p.temperature)
		if err != nil {
			return fmt.Errorf("mplp: %w", err)
		}
	}
	if p.evidence {
		for i, evidence := range p.explain(batch, out) {
			predictions[i].Evidence = evidence
		}
	}
	return nil
}

// run gives every example its feature, and returns the last stage's outputs for the batch.
func (p *predictor) run(ctx context.Context, batch, past []*example) (map[string]graph.Tensor, error) {
	x := p.experience
	// A retriever is asked first, so that its failure wastes no pass.
	if x != nil && x.searcher != nil {
		if err := x.retrieve(ctx, batch, p.layout.K, span{}); err != nil {
			return nil, err
		}
	}

	all := slices.Concat(batch, past)
	out, err := p.stage1.Run(ctx, classifyEntry, p.layout.stage1Inputs(all))
	if err != nil {
		return nil, err
	}
	for i, e := range all {
		e.feature = slices.Clone(out["features"].Row(i))
	}
	if p.stage2 == nil || len(batch) == 0 {
		return out, nil
	}

	if x != nil && x.byFeature != nil {
		if err := x.retrieveByFeature(ctx, batch, p.layout.K); err != nil {
			return nil, err
		}
	}
	return p.stage2.Run(ctx, classifyEntry, p.layout.stage2Inputs(batch))
}

// explain returns each example's evidence: the earlier turns and retrieved utterances that went
// into its two prompts, with their weights.
func (p *predictor) explain(batch []*example, out map[string]graph.Tensor) [][]erc.Evidence {
	turnWeights := out["history.weights"].Data
	hitWeights := out["experience.weights"].Data
	all := make([][]erc.Evidence, len(batch))
	for i, e := range batch {
		history := p.layout.historyOf(e)
		for j, t := range history {
			all[i] = append(all[i], erc.Evidence{Kind: erc.EarlierTurn, Speaker: t.Speaker, Text: t.Text, Weight: float64(turnWeights[j])})
		}
		for j, h := range e.hits {
			all[i] = append(all[i], erc.Evidence{Kind: erc.Example, Speaker: h.Speaker, Text: h.Text, Label: h.Label, Weight: float64(hitWeights[j])})
		}
		turnWeights = turnWeights[len(history):]
		hitWeights = hitWeights[len(e.hits):]
	}
	return all
}

func (p *predictor) close() error {
	experienceErr := p.experience.Close()
	stagesErr := parts.Close(p.stage1, p.stage2)
	return errors.Join(experienceErr, stagesErr)
}
