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

// printComparison gives each method a column.
func printComparison(out io.Writer, methods []string, reports []metrics.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\t%s\n", strings.Join(methods, "\t"))
	for row, f := range reports[0].Headlines() {
		fmt.Fprint(w, f.Name)
		for i, r := range reports {
			fmt.Fprintf(w, "\t%*.2f", len(methods[i]), 100*r.Headlines()[row].Value)
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}

func printReport(out io.Writer, r metrics.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "utterances\t%6d\n", r.Utterances)
	for _, f := range r.Headlines() {
		if fmt.Fprintf(w, "%s\t%6.2f", f.Name, 100*f.Value); f.HasInterval {
			fmt.Fprintf(w, "  (95%%: %.2f to %.2f)", 100*f.Interval[0], 100*f.Interval[1])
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
