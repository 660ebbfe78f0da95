package mplp

// Between the stages, each example gets what stage 2 reads beside its text.

import (
	"context"
	"errors"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// setFeatures gives every training and dev turn its feature from the frozen stage 1. The features
// are kept with the checkpoints, so that a resumed run need not compute them again.
func (t *trainer) setFeatures(ctx context.Context, stage1 graph.Weights) error {
	all := slices.Concat(t.train, t.dev)
	if !t.loop.Checkpoints.Has(featuresKey) {
		if err := t.computeFeatures(ctx, stage1, all); err != nil {
			return err
		}
	}
	saved, err := t.loop.Checkpoints.Tensors(featuresKey)
	if err != nil {
		return err
	}
	defer saved.Close()
	features, err := t.layout.features(len(all)).Read(saved)
	if err != nil {
		return err
	}
	for i, e := range all {
		e.feature = features.Row(i)
	}
	if t.experience != nil {
		width := t.layout.bart.Width
		t.experience.features = graph.Matrix(features.Data[:len(t.train)*width], width)
	}
	return nil
}

// computeFeatures runs stage 1 over the examples, and saves their features as a checkpoint.
func (t *trainer) computeFeatures(ctx context.Context, stage1 graph.Weights, examples []*example) error {
	program, err := t.layout.stage1(false)
	if err != nil {
		return err
	}
	runner, err := t.Backend.Load(ctx, program, stage1)
	if err != nil {
		return err
	}
	rows, err := t.infer(ctx, featuresKey, runner, t.layout.stage1Inputs, examples, "features")
	closeErr := runner.Close()
	if err := errors.Join(err, closeErr); err != nil {
		return err
	}
	return t.loop.Checkpoints.Put(ctx, featuresKey, t.featuresContent(graph.Matrix(rows, t.layout.bart.Width)))
}

// setHits retrieves similar training utterances for each labelled training and dev turn. A training
// turn gets none from its own conversation.
func (t *trainer) setHits(ctx context.Context) error {
	if t.experience == nil {
		return nil
	}
	var own span
	for _, c := range t.data.Train {
		t.Progress(erc.Progress{Task: "retrieval", Done: own.end, Total: len(t.train)})
		own = span{start: own.end, end: own.end + len(c.Utterances)}
		if err := t.experience.retrieve(ctx, labelled(t.train[own.start:own.end]), t.Settings.K, own); err != nil {
			return err
		}
	}
	return t.experience.retrieve(ctx, labelled(t.dev), t.Settings.K, span{})
}

// setGlosses gives each training turn the tokens that paraphrase its label. A gloss
// is cut to the decoder's positions.
func (t *trainer) setGlosses() {
	_, longestPrefix := t.layout.template.Longest()
	glosses := make([][]int32, len(t.data.Labels))
	for class, label := range t.data.Labels {
		ids := t.layout.template.Words(t.Settings.Glosses[label])
		if t.Settings.has(SpecialToken) {
			ids = []int32{int32(t.layout.bart.Vocabulary + class)}
		}
		glosses[class] = ids[:min(len(ids), t.layout.bart.Positions-longestPrefix)]
	}
	for _, e := range labelled(t.train) {
		e.gloss = glosses[e.class]
	}
}
