package metrics

import (
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/erc/erc"
)

// A Fit trains a classifier.
type Fit func(ctx context.Context, train []erc.Conversation) (erc.Classifier, error)

// CrossValidate trains a classifier on each fold's training set, runs it on the fold's test set,
// and scores all the predictions together. dataset.Folds makes such folds.
func CrossValidate(ctx context.Context, fit Fit, folds iter.Seq2[[]erc.Conversation, []erc.Conversation], excluded ...string) (Report, error) {
	o := Options{Exclude: excluded}
	var outcomes [][]Outcome
	for train, test := range folds {
		if outcomes == nil { // the first fold has the whole corpus, so check before any training
			labels := slices.Sorted(maps.Keys(erc.CountLabels(slices.Concat(train, test))))
			if err := CheckExclude(excluded, labels); err != nil {
				return Report{}, err
			}
		}
		more, err := o.runFold(ctx, fit, train, test)
		if err != nil {
			return Report{}, err
		}
		outcomes = append(outcomes, more...)
	}
	return o.report(outcomes)
}

// runFold trains a classifier, tests it, and closes it.
func (o Options) runFold(ctx context.Context, fit Fit, train, test []erc.Conversation) (_ [][]Outcome, err error) {
	c, err := fit(ctx, train)
	if err != nil {
		return nil, err
	}
	if closer, ok := c.(io.Closer); ok {
		defer func() { err = errors.Join(err, closer.Close()) }()
	}
	return o.classify(ctx, c, test, func(erc.Result) {})
}
