package erc

import (
	"context"
	"fmt"
	"iter"

	"github.com/erc/erc/internal/optional"
)

// A Result is a conversation with a prediction for each of its utterances.
type Result struct {
	Conversation Conversation
	Predictions  []Prediction
}

// groupSize is how many utterances ClassifyEach collects before it classifies.
const groupSize = 128

// ClassifyEach labels a stream of conversations in order, several at a time if c is
// a [BulkClassifier]. If a conversation cannot be labelled, it first yields the results of
// all earlier ones. It then yields that conversation with a *[ConversationError], and ends.
func ClassifyEach(ctx context.Context, c Classifier, conversations iter.Seq[Conversation]) iter.Seq2[Result, error] {
	size := 1
	if _, bulk := optional.As[BulkClassifier](c); bulk {
		size = groupSize
	}
	return func(yield func(Result, error) bool) {
		index := 0
		for group := range groups(conversations, size) {
			predictions, err := classifyUntilFailure(ctx, c, group)
			for i := range predictions {
				if !yield(Result{Conversation: group[i], Predictions: predictions[i]}, nil) {
					return
				}
				index++
			}
			if err == nil {
				continue
			}
			failed := group[len(predictions)]
			if ctx.Err() == nil { // the end of the context is no conversation's fault
				err = &ConversationError{Index: index, ID: failed.ID, Err: err}
			}
			yield(Result{Conversation: failed}, err)
			return
		}
	}
}

// groups collects conversations until they have at least size utterances, or there are no more.
func groups(conversations iter.Seq[Conversation], size int) iter.Seq[[]Conversation] {
	return func(yield func([]Conversation) bool) {
		var group []Conversation
		utterances := 0
		for c := range conversations {
			group = append(group, c)
			utterances += max(1, len(c.Utterances))
			if utterances < size {
				continue
			}
			if !yield(group) {
				return
			}
			group = nil
			utterances = 0
		}
		if len(group) > 0 {
			yield(group)
		}
	}
}

// classifyUntilFailure returns the predictions for the conversations before the first that
// fails, with that one's error.
func classifyUntilFailure(ctx context.Context, c Classifier, group []Conversation) ([][]Prediction, error) {
	all, err := classifyAll(ctx, c, group)
	if err == nil {
		return all, nil
	}
	if len(group) == 1 || ctx.Err() != nil {
		return nil, err
	}
	// A bulk call does not say which conversation failed, so each is tried alone.
	var done [][]Prediction
	for _, conversation := range group {
		predictions, err := classifyOne(ctx, c, conversation)
		if err != nil {
			return done, err
		}
		done = append(done, predictions)
	}
	return done, nil
}

// classifyOne calls Classify, and holds a classifier from outside this module to its contract.
func classifyOne(ctx context.Context, c Classifier, conversation Conversation) ([]Prediction, error) {
	predictions, err := c.Classify(ctx, conversation)
	if err != nil {
		return nil, err
	}
	if len(predictions) != len(conversation.Utterances) {
		return nil, miscountError(c)
	}
	return predictions, nil
}

// classifyAll is classifyOne for several conversations, in one call if c can take that.
func classifyAll(ctx context.Context, c Classifier, conversations []Conversation) ([][]Prediction, error) {
	if bulk, ok := optional.As[BulkClassifier](c); ok {
		return classifyInBulk(ctx, bulk, conversations)
	}
	all := make([][]Prediction, len(conversations))
	for i, conversation := range conversations {
		predictions, err := classifyOne(ctx, c, conversation)
		if err != nil {
			return nil, err
		}
		all[i] = predictions
	}
	return all, nil
}

func classifyInBulk(ctx context.Context, c BulkClassifier, conversations []Conversation) ([][]Prediction, error) {
	all, err := c.ClassifyAll(ctx, conversations)
	if err != nil {
		return nil, err
	}
	if len(all) != len(conversations) {
		return nil, miscountError(c)
	}
	for i, conversation := range conversations {
		if len(all[i]) != len(conversation.Utterances) {
			return nil, miscountError(c)
		}
	}
	return all, nil
}

func miscountError(classifier any) error {
	return fmt.Errorf("erc: %T did not give one prediction for each utterance", classifier)
}
