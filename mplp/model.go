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

// inferenceBatch returns how many utterances are classified together.
func inferenceBatch(r graph.Runner) int {
	const usual, tokens = 16, 64 // in an utterance with its context
	return max(1, parts.BatchTokens(r, usual*tokens)/tokens)
}

// Model is the handle that [Open] returns. Concurrent calls on it share batches.
type Model = erc.Model

type predictor struct {
	layout      *layout
	labels      []string
	temperature float64
	evidence    bool
	stages      [2]graph.Runner // the second may be nil
	experience  *experience     // may be nil
}

func (p *predictor) model() *turns.Model[turn] {
	window := p.layout.Context
	if p.layout.usesHistory() {
		window += p.layout.History // the oldest turn of the prompt has its context too
	}
	return turns.NewModel(turns.Network[turn]{
		Reader: p.layout.reader(), Labels: p.labels, Window: window,
		Predict: p.predict, Cost: func(*turns.Target[turn]) int { return 1 }, Budget: inferenceBatch(p.stages[0]), Close: p.close,
	})
}

func (p *predictor) predict(ctx context.Context, targets []*turns.Target[turn]) error {
	var batch, past []*example // a past turn needs only its feature
	for _, t := range targets {
		if e := (&example{turn: t.Turn, earlier: t.Earlier}); t.Past {
			past = append(past, e)
		} else {
			batch = append(batch, e)
		}
	}
	// The search comes first, so that a retriever's failure wastes no pass.
	if p.experience != nil {
		if err := p.experience.recall(ctx, batch, p.layout.K, span{}); err != nil {
			return err
		}
	}
	all := slices.Concat(batch, past)
	out, err := p.stages[0].Run(ctx, classifyEntry, p.layout.stage1Inputs(all))
	if err != nil {
		return err
	}
	for i, e := range all {
		e.feature = slices.Clone(out["features"].Row(i))
	}
	if p.stages[1] != nil && batch != nil {
		if out, err = p.stages[1].Run(ctx, classifyEntry, p.layout.stage2Inputs(batch)); err != nil {
			return err
		}
	}
	turnWeights, hitWeights := out["history.weights"].Data, out["experience.weights"].Data
	for i, t := range slices.DeleteFunc(slices.Clone(targets), func(t *turns.Target[turn]) bool { return t.Past }) {
		if t.Prediction, err = calibrate.Predict(p.labels, out["logits"].Row(i), p.temperature); err != nil {
			return fmt.Errorf("mplp: %w", err)
		}
		if history := p.layout.historyOf(batch[i]); p.evidence {
			t.Prediction.Evidence = explain(history, turnWeights, batch[i].hits, hitWeights)
			turnWeights, hitWeights = turnWeights[len(history):], hitWeights[len(batch[i].hits):]
		}
	}
	return nil
}

// explain lists what went into the two prompts.
func explain(history []*turn, turnWeights []float32, hits []hit, hitWeights []float32) (list []erc.Evidence) {
	for i, t := range history {
		list = append(list, erc.Evidence{Kind: erc.EarlierTurn, Speaker: t.Speaker, Text: t.Text, Weight: float64(turnWeights[i])})
	}
	for i, h := range hits {
		list = append(list, erc.Evidence{Kind: erc.Example, Speaker: h.Speaker, Text: h.Text, Label: h.Label, Weight: float64(hitWeights[i])})
	}
	return list
}

func (p *predictor) close() error {
	return errors.Join(p.experience.Close(), parts.Close(p.stages[:]...))
}
