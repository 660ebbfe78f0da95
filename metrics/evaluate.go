package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/erc/erc"
)

// Options adjust [Evaluate].
type Options struct {
	Map      map[string]string  // renames gold labels to the classifier's
	Exclude  []string           // labels to leave out of F1, after renaming
	Progress func(erc.Progress) // optional
}

// An Evaluation is a report, with two reasons that it may mislead, and what lies behind it.
type Evaluation struct {
	Report
	// Unknown counts the gold labels that the classifier cannot give. They are scored
	// as mistakes.
	Unknown map[string]int `json:"unknown_labels,omitempty"`
	// TrainedOn counts the conversations that an [erc.Model] was trained on.
	TrainedOn int `json:"conversations_in_training"`

	Calibration []Bin     `json:"calibration"`
	Mistakes    []Mistake `json:"-"` // the most confident first
}

// Evaluate classifies conversations and scores their labelled utterances; the others
// serve as context. It first refuses options that name no label.
func Evaluate(ctx context.Context, c erc.Classifier, conversations []erc.Conversation, o Options) (*Evaluation, error) {
	unknown, err := o.check(c.Labels(), conversations)
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Unknown: unknown}
	if model, ok := c.(interface{ TrainedOn(erc.Conversation) bool }); ok {
		for _, conversation := range conversations {
			if model.TrainedOn(conversation) {
				e.TrainedOn++
			}
		}
	}
	outcomes, err := o.classify(ctx, c, conversations, func(r erc.Result) { e.Mistakes = o.mistakes(e.Mistakes, r) })
	if err != nil {
		return nil, err
	}
	if e.Report, err = o.report(outcomes); err != nil {
		return nil, err
	}
	e.Calibration = calibration(slices.Concat(outcomes...))
	return e, nil
}

// A Fit trains a classifier.
type Fit func(ctx context.Context, train []erc.Conversation) (erc.Classifier, error)

// CrossValidate trains on the first part of each fold, as dataset.Folds makes them,
// classifies the second, and scores all the predictions together.
func CrossValidate(ctx context.Context, fit Fit, folds iter.Seq2[[]erc.Conversation, []erc.Conversation], excluded ...string) (Report, error) {
	o := Options{Exclude: excluded}
	var outcomes [][]Outcome
	for train, test := range folds {
		if outcomes == nil {
			labels := slices.Sorted(maps.Keys(erc.CountLabels(slices.Concat(train, test))))
			if err := CheckExclude(excluded, labels); err != nil {
				return Report{}, err
			}
		}
		c, err := fit(ctx, train)
		if err != nil {
			return Report{}, err
		}
		more, err := o.classify(ctx, c, test, func(erc.Result) {})
		if closer, ok := c.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
		if err != nil {
			return Report{}, err
		}
		outcomes = append(outcomes, more...)
	}
	return o.report(outcomes)
}

func (o Options) classify(ctx context.Context, c erc.Classifier, conversations []erc.Conversation, each func(erc.Result)) (outcomes [][]Outcome, _ error) {
	conversations = slices.DeleteFunc(slices.Clone(conversations), func(c erc.Conversation) bool { return !c.Labelled() })
	for result, err := range erc.ClassifyEach(ctx, c, slices.Values(conversations)) {
		if err != nil {
			return nil, err
		}
		each(result)
		if outcomes = append(outcomes, o.outcomes(result)); o.Progress != nil {
			o.Progress(erc.Progress{Task: "conversations", Done: len(outcomes), Total: len(conversations)})
		}
	}
	return outcomes, nil
}

func (o Options) report(outcomes [][]Outcome) (Report, error) {
	r, err := Score(slices.Concat(outcomes...), o.Exclude...)
	if err != nil {
		return Report{}, err
	}
	r.Intervals, err = Bootstrap(outcomes, o.Exclude...)
	return *r, err
}

func (o Options) rename(gold string) string { return cmp.Or(o.Map[gold], gold) }

func (o Options) outcomes(r erc.Result) (list []Outcome) {
	for i, u := range r.Conversation.Utterances {
		if p := r.Predictions[i]; u.Label != "" {
			list = append(list, Outcome{o.rename(u.Label), p.Label, p.Confidence})
		}
	}
	return list
}

// check returns the counts of the renamed gold labels that are not among known.
func (o Options) check(known []string, conversations []erc.Conversation) (map[string]int, error) {
	gold := erc.CountLabels(conversations)
	if len(gold) == 0 {
		return nil, ErrNoLabels
	}
	for _, from := range slices.Sorted(maps.Keys(o.Map)) {
		if gold[from] == 0 {
			return nil, fmt.Errorf("cannot map %q: the gold labels are %q", from, slices.Sorted(maps.Keys(gold)))
		}
		if !slices.Contains(known, o.Map[from]) {
			return nil, fmt.Errorf("cannot map to %q: the model's labels are %q", o.Map[from], known)
		}
	}
	unknown := map[string]int{}
	for label, n := range gold {
		if label = o.rename(label); !slices.Contains(known, label) {
			unknown[label] += n
		}
	}
	return unknown, CheckExclude(o.Exclude, slices.Concat(known, slices.Sorted(maps.Keys(unknown))))
}
