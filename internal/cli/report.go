package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/erc/erc/metrics"
)

// A figure is one line of a report.
type figure struct {
	name   string
	value  float64
	within metrics.Interval
}

func figures(r metrics.Report) []figure {
	var within metrics.Intervals
	if r.Intervals != nil {
		within = *r.Intervals
	}
	return []figure{
		{"accuracy", r.Accuracy, within.Accuracy},
		{"weighted F1", r.WeightedF1, within.WeightedF1},
		{"micro F1", r.MicroF1, within.MicroF1},
		{"macro F1", r.MacroF1, within.MacroF1},
		{"calibration error", r.ECE, within.ECE},
	}
}

// printComparison gives each method a column.
func printComparison(out io.Writer, methods []string, reports []metrics.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\t%s\n", strings.Join(methods, "\t"))
	for row, f := range figures(reports[0]) {
		fmt.Fprint(w, f.name)
		for i, r := range reports {
			fmt.Fprintf(w, "\t%*.2f", len(methods[i]), 100*figures(r)[row].value)
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}

func printReport(out io.Writer, r metrics.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "utterances\t%6d\n", r.Utterances)
	for _, f := range figures(r) {
		if fmt.Fprintf(w, "%s\t%6.2f", f.name, 100*f.value); r.Intervals != nil {
			fmt.Fprintf(w, "  (95%%: %.2f to %.2f)", 100*f.within[0], 100*f.within[1])
		}
		fmt.Fprintln(w)
	}
	if len(r.Excluded) > 0 {
		fmt.Fprintf(w, "left out of F1\t%s\n", plain(strings.Join(r.Excluded, ", ")))
	}

	labels := slices.Sorted(maps.Keys(r.PerLabel))
	fmt.Fprint(w, "\nlabel\tprecision\trecall\t    F1\tsupport\n")
	for _, label := range labels {
		f := r.PerLabel[label]
		fmt.Fprintf(w, "%s\t%9.2f\t%6.2f\t%6.2f\t%7d\n", plain(label), 100*f.Precision, 100*f.Recall, 100*f.F1, f.Support)
	}

	fmt.Fprint(w, "\ngold \\ predicted")
	for _, label := range labels {
		fmt.Fprintf(w, "\t%5s", plain(label))
	}
	for _, gold := range labels {
		fmt.Fprintf(w, "\n%s", plain(gold))
		for _, predicted := range labels {
			fmt.Fprintf(w, "\t%*d", max(5, len([]rune(predicted))), r.Confusion[gold][predicted])
		}
	}
	fmt.Fprintln(w)
	return w.Flush()
}
