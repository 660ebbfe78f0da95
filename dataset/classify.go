package dataset

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/erc/erc"
)

// A Result is a part without its context, and a prediction for each utterance that is left.
type Result struct {
	Part
	Predictions []erc.Prediction
}

// batchRows is how many rows Classify collects before it classifies them.
const batchRows = 512

// Classify labels a stream in order: a live part at once, and others many together. It passes
// on a bad row's part as it is. An error comes after the results of all earlier parts, and
// ends the sequence.
func Classify(ctx context.Context, c erc.Classifier, stream iter.Seq2[Part, error]) iter.Seq2[Result, error] {
	return sequence(func(yield func(Result) error) error {
		session := erc.NewSession(c)
		var batch []Part
		rows := 0
		flush := func() error {
			parts := batch
			batch = nil
			rows = 0
			return classifyBatch(ctx, c, parts, yield)
		}
		for p, streamErr := range stream {
			if streamErr != nil {
				if err := flush(); err != nil {
					return err
				}
				return streamErr
			}
			if p.Live {
				if err := classifyLive(ctx, session, p, yield); err != nil {
					return err
				}
				continue
			}
			batch = append(batch, p)
			rows += len(p.Rows)
			if rows >= batchRows {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return flush()
	})
}

// classifyLive labels a live part's one message, with the session's earlier messages as context,
// and yields the result. It passes on a bad row's part as it is.
func classifyLive(ctx context.Context, session *erc.Session, p Part, yield func(Result) error) error {
	if p.Err != nil {
		return yield(Result{Part: p})
	}
	prediction, err := session.Add(ctx, p.Utterances[0])
	if err != nil {
		if ctx.Err() != nil { // which is no message's fault
			return err
		}
		return p.locate(err)
	}
	return yield(Result{Part: p, Predictions: []erc.Prediction{prediction}})
}

// classifyBatch labels parts together, and yields a result for each without its context turns.
func classifyBatch(ctx context.Context, c erc.Classifier, parts []Part, yield func(Result) error) error {
	conversations := make([]erc.Conversation, len(parts))
	for i, p := range parts {
		conversations[i] = p.Conversation
	}
	next := 0
	for result, err := range erc.ClassifyEach(ctx, c, slices.Values(conversations)) {
		p := parts[next]
		next++
		if failure, ok := errors.AsType[*erc.ConversationError](err); ok {
			return p.locate(failure.Err) // its own index counts only within this batch
		}
		if err != nil {
			return err
		}
		predictions := result.Predictions[p.Context:]
		p.Utterances = p.Utterances[p.Context:]
		p.Context = 0
		if err := yield(Result{Part: p, Predictions: predictions}); err != nil {
			return err
		}
	}
	return nil
}

// locate prefixes err with the part's file, and its line or conversation.
func (p Part) locate(err error) error {
	if (p.Live || p.Single) && len(p.Rows) > 0 {
		return fmt.Errorf("%s:%d: %w", p.File, p.Rows[0].Line, err)
	}
	return fmt.Errorf("%s: conversation %q: %w", p.File, p.ID, err)
}
