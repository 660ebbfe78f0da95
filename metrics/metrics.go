// Package metrics scores predictions against gold labels. Accuracy, precision,
// recall and F1 are defined as in scikit-learn, with 0 wherever it would divide by 0.
package metrics

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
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
	value, ok := map[Metric]float64{Accuracy: f.Accuracy, WeightedF1: f.WeightedF1, MicroF1: f.MicroF1, MacroF1: f.MacroF1}[m]
	if !ok {
		return 0, fmt.Errorf("unknown metric %q: use %s, %s, %s or %s", m, WeightedF1, MacroF1, MicroF1, Accuracy)
	}
	return value, nil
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
		Utterances: len(outcomes), Figures: counts.figures(t.excluded), Excluded: exclude,
		PerLabel: map[string]LabelFigures{}, Confusion: map[string]map[string]int{},
	}
	for i, label := range t.labels {
		c := counts.labels[i]
		r.PerLabel[label] = LabelFigures{c.precision(), c.recall(), c.f1(), int(c.gold)}
		r.Confusion[label] = map[string]int{}
	}
	for _, o := range outcomes {
		r.Confusion[o.Gold][o.Predicted]++
	}
	return r, nil
}

const bins = 15

func (o Outcome) bin() int { return min(int(o.Confidence*bins), bins-1) }

// A Bin is the outcomes in one of the ranges of confidence that ECE is measured over.
type Bin struct {
	Confidence float64 `json:"confidence"` // their mean
	Accuracy   float64 `json:"accuracy"`
	Utterances int     `json:"utterances"`
}

// calibration leaves out empty bins.
func calibration(outcomes []Outcome) (list []Bin) {
	var sums [bins]Bin
	for _, o := range outcomes {
		b := &sums[o.bin()]
		if b.Confidence, b.Utterances = b.Confidence+o.Confidence, b.Utterances+1; o.Gold == o.Predicted {
			b.Accuracy++
		}
	}
	for _, b := range sums {
		if n := float64(b.Utterances); n > 0 {
			list = append(list, Bin{b.Confidence / n, b.Accuracy / n, b.Utterances})
		}
	}
	return list
}

// A table is outcomes with numbers for labels, which are quick to count many times.
type table struct {
	labels   []string
	excluded []bool
	rows     []row
}

type row struct {
	gold, predicted, bin int
	confidence           float64
}

func newTable(outcomes []Outcome, exclude []string) (table, error) {
	if len(outcomes) == 0 {
		return table{}, ErrNoLabels
	}
	number := map[string]int{}
	for _, o := range outcomes {
		number[o.Gold], number[o.Predicted] = 0, 0
	}
	t := table{labels: slices.Sorted(maps.Keys(number)), rows: make([]row, len(outcomes))}
	for i, label := range t.labels {
		number[label], t.excluded = i, append(t.excluded, slices.Contains(exclude, label))
	}
	for i, o := range outcomes {
		if !(o.Confidence >= 0 && o.Confidence <= 1+1e-6) {
			return table{}, fmt.Errorf("outcome %d has confidence %v, which is not from 0 to 1", i+1, o.Confidence)
		}
		t.rows[i] = row{number[o.Gold], number[o.Predicted], o.bin(), o.Confidence}
	}
	return t, nil
}

type count struct{ gold, predicted, right float64 }

func (c count) precision() float64 { return ratio(c.right, c.predicted) }
func (c count) recall() float64    { return ratio(c.right, c.gold) }
func (c count) f1() float64        { return ratio(2*c.right, c.gold+c.predicted) }

type tally struct {
	labels []count
	gaps   [bins]float64 // confidence less right answers
}

func (t table) newTally() *tally { return &tally{labels: make([]count, len(t.labels))} }

func (t *tally) add(rows []row) {
	for _, r := range rows {
		t.labels[r.gold].gold++
		t.labels[r.predicted].predicted++
		t.gaps[r.bin] += r.confidence
		if r.gold == r.predicted {
			t.labels[r.gold].right++
			t.gaps[r.bin]--
		}
	}
}

func (t *tally) figures(excluded []bool) Figures {
	var all, kept count
	var labels, sum, weighted, gap float64
	for i, c := range t.labels {
		all.gold, all.right = all.gold+c.gold, all.right+c.right
		if excluded[i] || c.gold+c.predicted == 0 {
			continue
		}
		kept = count{kept.gold + c.gold, kept.predicted + c.predicted, kept.right + c.right}
		labels, sum, weighted = labels+1, sum+c.f1(), weighted+c.gold*c.f1()
	}
	for _, g := range t.gaps {
		gap += math.Abs(g)
	}
	return Figures{
		Accuracy: all.right / all.gold, WeightedF1: ratio(weighted, kept.gold),
		MicroF1: kept.f1(), MacroF1: ratio(sum, labels), ECE: gap / all.gold,
	}
}

func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
