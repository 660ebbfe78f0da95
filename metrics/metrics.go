// Package metrics scores predictions against gold labels. Accuracy, precision,
// recall and F1 are defined as in scikit-learn, with 0 wherever it would divide by 0.
package metrics

import (
	"errors"
	"fmt"
)

// An Outcome is one labelled utterance and its prediction.
type Outcome struct {
	Gold, Predicted string
	Confidence      float64 // from 0 to 1
}

// Figures summarise outcomes. Each is a fraction of 1.
type Figures struct {
	Accuracy   float64 `json:"accuracy"`
	WeightedF1 float64 `json:"weighted_f1"`
	MicroF1    float64 `json:"micro_f1"`
	MacroF1    float64 `json:"macro_f1"`
	// ECE is the expected calibration error: the mean gap between confidence and
	// accuracy, over 15 equal bins of confidence.
	ECE float64 `json:"ece"`
}

// A Metric names a figure that training can select on.
type Metric string

// The metrics.
const (
	Accuracy   Metric = "accuracy"
	WeightedF1 Metric = "weighted-f1"
	MicroF1    Metric = "micro-f1"
	MacroF1    Metric = "macro-f1"
)

// Of returns the figure that m names.
func (m Metric) Of(f Figures) (float64, error) {
	switch m {
	case Accuracy:
		return f.Accuracy, nil
	case WeightedF1:
		return f.WeightedF1, nil
	case MicroF1:
		return f.MicroF1, nil
	case MacroF1:
		return f.MacroF1, nil
	}
	return 0, fmt.Errorf("unknown metric %q: use %s, %s, %s or %s", m, WeightedF1, MacroF1, MicroF1, Accuracy)
}

// LabelFigures describe one label.
type LabelFigures struct {
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	Support   int     `json:"support"` // utterances with this gold label
}

// A Report covers every label that is gold or predicted at least once.
type Report struct {
	Utterances int `json:"utterances"`
	Figures
	Excluded  []string                  `json:"excluded,omitempty"`
	Intervals *Intervals                `json:"intervals,omitempty"`
	PerLabel  map[string]LabelFigures   `json:"per_label"`
	Confusion map[string]map[string]int `json:"confusion"` // gold, then predicted; zeros are left out
}

// ErrNoLabels is returned when there is nothing to score.
var ErrNoLabels = errors.New("no utterance has a label to score against")

// Score summarises outcomes. The three F1 figures leave out the excluded labels, as
// DailyDialog's metric leaves out "none"; mistaking another label for one of them,
// or the reverse, still counts against that other label.
func Score(outcomes []Outcome, exclude ...string) (*Report, error) {
	t, err := newTable(outcomes, exclude)
	if err != nil {
		return nil, err
	}
	counts := t.newTally()
	counts.add(t.rows)
	r := &Report{
		Utterances: len(outcomes),
		Figures:    counts.figures(t.excluded),
		Excluded:   exclude,
		PerLabel:   map[string]LabelFigures{},
		Confusion:  map[string]map[string]int{},
	}
	for i, label := range t.labels {
		c := counts.labels[i]
		r.PerLabel[label] = LabelFigures{Precision: c.precision(), Recall: c.recall(), F1: c.f1(), Support: int(c.gold)}
		r.Confusion[label] = map[string]int{}
	}
	for _, o := range outcomes {
		r.Confusion[o.Gold][o.Predicted]++
	}
	return r, nil
}
