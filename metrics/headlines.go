package metrics

// A Figure is a named value, with its interval if there is one.
type Figure struct {
	Name        string
	Value       float64
	Interval    Interval
	HasInterval bool
}

func (r Report) intervals() (within Intervals, has bool) {
	if r.Intervals != nil {
		within = *r.Intervals
	}
	return within, r.Intervals != nil
}

// Headlines lists the report's [Figures].
func (r Report) Headlines() []Figure {
	within, has := r.intervals()
	return []Figure{
		{"accuracy", r.Accuracy, within.Accuracy, has},
		{"weighted F1", r.WeightedF1, within.WeightedF1, has},
		{"micro F1", r.MicroF1, within.MicroF1, has},
		{"macro F1", r.MacroF1, within.MacroF1, has},
		{"calibration error", r.ECE, within.ECE, has},
	}
}

// Label lists one label's precision, recall and F1.
func (r Report) Label(label string) []Figure {
	all, has := r.intervals()
	f, within := r.PerLabel[label], all.PerLabel[label]
	return []Figure{{"precision", f.Precision, within.Precision, has}, {"recall", f.Recall, within.Recall, has}, {"F1", f.F1, within.F1, has}}
}
