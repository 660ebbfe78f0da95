package metrics

// A Figure is a named value, with its interval if there is one.
type Figure struct {
	Name        string
	Value       float64
	Interval    Interval
	HasInterval bool
}

// intervals returns the report's intervals, or zeros if it has none.
func (r Report) intervals() Intervals {
	if r.Intervals == nil {
		return Intervals{}
	}
	return *r.Intervals
}

func (r Report) figure(name string, value float64, interval Interval) Figure {
	return Figure{Name: name, Value: value, Interval: interval, HasInterval: r.Intervals != nil}
}

// Headlines lists the report's [Figures].
func (r Report) Headlines() []Figure {
	intervals := r.intervals()
	return []Figure{
		r.figure("accuracy", r.Accuracy, intervals.Accuracy),
		r.figure("weighted F1", r.WeightedF1, intervals.WeightedF1),
		r.figure("micro F1", r.MicroF1, intervals.MicroF1),
		r.figure("macro F1", r.MacroF1, intervals.MacroF1),
		r.figure("calibration error", r.ECE, intervals.ECE),
	}
}

// Label lists one label's precision, recall and F1.
func (r Report) Label(label string) []Figure {
	values := r.PerLabel[label]
	intervals := r.intervals().PerLabel[label]
	return []Figure{
		r.figure("precision", values.Precision, intervals.Precision),
		r.figure("recall", values.Recall, intervals.Recall),
		r.figure("F1", values.F1, intervals.F1),
	}
}
