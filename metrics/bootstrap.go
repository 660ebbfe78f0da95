package metrics

import (
	"math/rand/v2"
	"slices"
)

// An Interval is the lower and upper end of a 95% confidence interval.
type Interval [2]float64

// Intervals has an interval for each of the [Figures].
type Intervals struct {
	Accuracy   Interval `json:"accuracy"`
	WeightedF1 Interval `json:"weighted_f1"`
	MicroF1    Interval `json:"micro_f1"`
	MacroF1    Interval `json:"macro_f1"`
	ECE        Interval `json:"ece"`

	PerLabel map[string]LabelIntervals `json:"per_label"`
}

// LabelIntervals has an interval for each of the [LabelFigures].
type LabelIntervals struct {
	Precision Interval `json:"precision"`
	Recall    Interval `json:"recall"`
	F1        Interval `json:"f1"`
}

const resamples = 1000

// Bootstrap returns a 95% confidence interval for each figure, from 1,000 resamples. It resamples
// whole conversations, since their utterances are not independent. The same outcomes give the same
// intervals. With fewer than two conversations it returns nil.
func Bootstrap(conversations [][]Outcome, exclude ...string) (*Intervals, error) {
	t, err := newTable(slices.Concat(conversations...), exclude)
	if err != nil {
		return nil, err
	}
	var groups [][]row // the rows of each conversation
	rest := t.rows
	for _, c := range conversations {
		if len(c) > 0 {
			groups = append(groups, rest[:len(c)])
			rest = rest[len(c):]
		}
	}
	if len(groups) < 2 {
		return nil, nil
	}
	random := rand.New(rand.NewPCG(1, 1))
	samples := make([]Figures, resamples)
	tallies := make([]*tally, resamples)
	for i := range samples {
		tallies[i] = t.newTally()
		for range groups {
			tallies[i].add(groups[random.IntN(len(groups))])
		}
		samples[i] = tallies[i].figures(t.excluded)
	}
	all := &Intervals{
		Accuracy:   middle95(samples, func(f Figures) float64 { return f.Accuracy }),
		WeightedF1: middle95(samples, func(f Figures) float64 { return f.WeightedF1 }),
		MicroF1:    middle95(samples, func(f Figures) float64 { return f.MicroF1 }),
		MacroF1:    middle95(samples, func(f Figures) float64 { return f.MacroF1 }),
		ECE:        middle95(samples, func(f Figures) float64 { return f.ECE }),
		PerLabel:   map[string]LabelIntervals{},
	}
	for i, label := range t.labels {
		interval := func(figure func(count) float64) Interval {
			return middle95(tallies, func(t *tally) float64 { return figure(t.labels[i]) })
		}
		all.PerLabel[label] = LabelIntervals{
			Precision: interval(count.precision),
			Recall:    interval(count.recall),
			F1:        interval(count.f1),
		}
	}
	return all, nil
}

// middle95 returns the range that holds the middle 95% of a figure's values.
func middle95[T any](samples []T, figure func(T) float64) Interval {
	values := make([]float64, len(samples))
	for i, sample := range samples {
		values[i] = figure(sample)
	}
	slices.Sort(values)
	tail := len(values) / 40 // 2.5% at each end
	return Interval{values[tail], values[len(values)-1-tail]}
}
