package metrics

import (
	"math/rand/v2"
	"slices"
)

// An Interval is the lower and upper end of a 95% confidence interval.
type Interval [2]float64

// Intervals go with [Figures].
type Intervals struct {
	Accuracy   Interval `json:"accuracy"`
	WeightedF1 Interval `json:"weighted_f1"`
	MicroF1    Interval `json:"micro_f1"`
	MacroF1    Interval `json:"macro_f1"`
	ECE        Interval `json:"ece"`
}

const resamples = 1000

// Bootstrap resamples whole conversations 1,000 times, since their utterances are not
// independent, and returns the middle 95% of each figure. The same outcomes give the
// same intervals. With fewer than two conversations there are none, and it returns nil.
func Bootstrap(conversations [][]Outcome, exclude ...string) (*Intervals, error) {
	t, err := newTable(slices.Concat(conversations...), exclude)
	if err != nil {
		return nil, err
	}
	var groups [][]row
	for _, c := range conversations {
		if len(c) > 0 {
			groups, t.rows = append(groups, t.rows[:len(c)]), t.rows[len(c):]
		}
	}
	if len(groups) < 2 {
		return nil, nil
	}
	random := rand.New(rand.NewPCG(1, 1))
	samples := make([]Figures, resamples)
	for i := range samples {
		counts := t.newTally()
		for range groups {
			counts.add(groups[random.IntN(len(groups))])
		}
		samples[i] = counts.figures(t.excluded)
	}
	middle := func(figure func(Figures) float64) Interval {
		values := make([]float64, resamples)
		for i, f := range samples {
			values[i] = figure(f)
		}
		slices.Sort(values)
		return Interval{values[resamples/40], values[resamples-1-resamples/40]}
	}
	return &Intervals{
		Accuracy:   middle(func(f Figures) float64 { return f.Accuracy }),
		WeightedF1: middle(func(f Figures) float64 { return f.WeightedF1 }),
		MicroF1:    middle(func(f Figures) float64 { return f.MicroF1 }),
		MacroF1:    middle(func(f Figures) float64 { return f.MacroF1 }),
		ECE:        middle(func(f Figures) float64 { return f.ECE }),
	}, nil
}
