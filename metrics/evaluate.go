package metrics

import (
	"context"
	"errors"
	"fmt"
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

// An Evaluation is a classifier's report, with the details behind it.
type Evaluation struct {
	Report
	// Unknown counts the gold labels that the classifier cannot give. They are scored
	// as mistakes.
	Unknown map[string]int `json:"unknown_labels,omitempty"`
	// TrainedOn counts the conversations that the model was trained on, which flatter it.
	// It is 0 for a classifier that has no TrainedOn method, as [erc.Model] has.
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
	e := &Evaluation{Unknown: unknown, TrainedOn: countTrainedOn(c, conversations)}
	outcomes, err := o.classify(ctx, c, conversations, func(r erc.Result) {
		e.Mistakes = o.addMistakes(e.Mistakes, r)
	})
	if err != nil {
		return nil, err
	}
	e.Report, err = o.report(outcomes)
	if err != nil {
		return nil, err
	}
	e.Calibration = calibration(slices.Concat(outcomes...))
	return e, nil
}

// countTrainedOn returns how many of the conversations c was trained on, or 0 if it cannot tell.
func countTrainedOn(c erc.Classifier, conversations []erc.Conversation) int {
	model, ok := c.(interface{ TrainedOn(erc.Conversation) bool })
	if !ok {
		return 0
	}
	n := 0
	for _, conversation := range conversations {
		if model.TrainedOn(conversation) {
			n++
		}
	}
	return n
}

// classify runs c on each conversation that has labels, and returns the outcomes by conversation.
// It also calls visit with each result.
func (o Options) classify(ctx context.Context, c erc.Classifier, conversations []erc.Conversation, visit func(erc.Result)) ([][]Outcome, error) {
	var labelled []erc.Conversation
	var positions []int // of those among all the conversations
	for i, conversation := range conversations {
		if conversation.Labelled() {
			labelled = append(labelled, conversation)
			positions = append(positions, i)
		}
	}
	var outcomes [][]Outcome
	for result, err := range erc.ClassifyEach(ctx, c, slices.Values(labelled)) {
		if err != nil {
			if failed, ok := errors.AsType[*erc.ConversationError](err); ok {
				failed.Index = positions[len(outcomes)]
			}
			return nil, err
		}
		visit(result)
		outcomes = append(outcomes, o.outcomes(result))
		if o.Progress != nil {
			o.Progress(erc.Progress{Task: "conversations", Done: len(outcomes), Total: len(labelled)})
		}
	}
	return outcomes, nil
}

// report scores the outcomes of some conversations, with intervals.
func (o Options) report(outcomes [][]Outcome) (Report, error) {
	r, err := Score(slices.Concat(outcomes...), o.Exclude...)
	if err != nil {
		return Report{}, err
	}
	r.Intervals, err = Bootstrap(outcomes, o.Exclude...)
	if err != nil {
		return Report{}, err
	}
	return *r, nil
}

// rename returns the classifier's name for a gold label.
func (o Options) rename(gold string) string {
	if renamed := o.Map[gold]; renamed != "" {
		return renamed
	}
	return gold
}

// outcomes pairs each labelled utterance's gold label, renamed, with its prediction.
func (o Options) outcomes(r erc.Result) []Outcome {
	var list []Outcome
	for i, u := range r.Conversation.Utterances {
		if u.Label == "" {
			continue
		}
		p := r.Predictions[i]
		list = append(list, Outcome{Gold: o.rename(u.Label), Predicted: p.Label, Confidence: p.Confidence})
	}
	return list
}

// check validates Map and Exclude against the gold labels and the classifier's known ones. It
// returns the count of each gold label that, even when renamed, the classifier does not know.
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
		renamed := o.rename(label)
		if !slices.Contains(known, renamed) {
			unknown[renamed] += n
		}
	}
	all := slices.Concat(known, slices.Sorted(maps.Keys(unknown)))
	if err := CheckExclude(o.Exclude, all); err != nil {
		return nil, err
	}
	return unknown, nil
}
