package dataset

import (
	"context"
	"iter"

	"github.com/erc/erc"
)

// A Result is a part without its context, and a prediction for each utterance that is left.
type Result struct {
	Part
	Predictions []erc.Prediction
}

// groupRows is how many rows Classify collects before it classifies them.
const groupRows = 512

// Classify labels a stream in order: a live part at once, and others many together. It passes
// on a bad row's part as it is, and ends after an error.
func Classify(ctx context.Context, c erc.Classifier, stream iter.Seq2[Part, error]) iter.Seq2[Result, error] {
	return sequence(func(yield func(Result) error) error {
		var group []Part
		rows := 0
		flush := func() error {
			parts := group
			group, rows = nil, 0
			conversations := func(yield func(erc.Conversation) bool) {
				for i, all := 0, parts; i < len(all) && yield(all[i].Conversation); {
					i++
				}
			}
			for result, err := range erc.ClassifyEach(ctx, c, conversations) {
				if err != nil {
					return err
				}
				r := Result{parts[0], result.Predictions[parts[0].Context:]}
				r.Utterances, r.Context, parts = r.Utterances[r.Context:], 0, parts[1:]
				if err := yield(r); err != nil {
					return err
				}
			}
			return nil
		}
		session := erc.NewSession(c)
		for p, err := range stream {
			if err == nil && p.Live {
				var prediction erc.Prediction
				if prediction, err = session.Add(ctx, p.Utterances[0]); err == nil {
					err = yield(Result{p, []erc.Prediction{prediction}})
				}
			} else if group, rows = append(group, p), rows+len(p.Rows); err == nil && rows >= groupRows {
				err = flush()
			}
			if err != nil {
				return err
			}
		}
		return flush()
	})
}
