package erc

import (
	"context"
	"fmt"
	"iter"
)

// A Result is a conversation with a prediction for each of its utterances.
type Result struct {
	Conversation Conversation
	Predictions  []Prediction
}

// groupSize is how many utterances ClassifyEach collects before it classifies.
const groupSize = 128

// ClassifyEach labels a stream of conversations in order, several at a time if c is
// a [BulkClassifier]. It ends after an error.
func ClassifyEach(ctx context.Context, c Classifier, conversations iter.Seq[Conversation]) iter.Seq2[Result, error] {
	c = unwrap(c)
	_, bulk := c.(BulkClassifier)
	return func(yield func(Result, error) bool) {
		var group []Conversation
		utterances := 0
		flush := func() bool {
			predictions, err := classifyAll(ctx, c, group...)
			if err != nil {
				yield(Result{}, err)
				return false
			}
			for i, conversation := range group {
				if !yield(Result{conversation, predictions[i]}, nil) {
					return false
				}
			}
			group, utterances = nil, 0
			return true
		}
		for conversation := range conversations {
			group, utterances = append(group, conversation), utterances+max(1, len(conversation.Utterances))
			if (!bulk || utterances >= groupSize) && !flush() {
				return
			}
		}
		if len(group) > 0 {
			flush()
		}
	}
}

// classifyAll takes one conversation, or several for a bulk classifier, and holds a
// classifier from outside this module to its contract.
func classifyAll(ctx context.Context, c Classifier, group ...Conversation) (all [][]Prediction, err error) {
	if bulk, ok := c.(BulkClassifier); ok {
		all, err = bulk.ClassifyAll(ctx, group)
	} else {
		all = make([][]Prediction, 1)
		all[0], err = c.Classify(ctx, group[0])
	}
	if err != nil {
		return nil, err
	}
	for i, conversation := range group {
		if i >= len(all) || len(all[i]) != len(conversation.Utterances) {
			return nil, fmt.Errorf("erc: %T did not give one prediction for each utterance", c)
		}
	}
	return all, nil
}
