package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/erc/erc/metrics"
)

// printScores prints the headline figures, those of each label, and the confusion matrix.
func printScores(out io.Writer, r metrics.Report) error {
	labels := slices.Sorted(maps.Keys(r.PerLabel))
	table := newTable(out)
	printHeadlines(table, r)
	fmt.Fprintln(table)
	printPerLabel(table, r, labels)
	fmt.Fprintln(table)
	printConfusion(table, r, labels)
	return table.Flush()
}

func printHeadlines(table io.Writer, r metrics.Report) {
	fmt.Fprintf(table, "utterances\t%6d\n", r.Utterances)
	for _, figure := range r.Headlines() {
		fmt.Fprintf(table, "%s\t%6.2f", figure.Name, 100*figure.Value)
		if figure.HasInterval {
			fmt.Fprintf(table, "  (95%%: %.2f to %.2f)", 100*figure.Interval[0], 100*figure.Interval[1])
		}
		fmt.Fprintln(table)
	}
	if len(r.Excluded) > 0 {
		fmt.Fprintf(table, "left out of F1\t%s\n", printable(strings.Join(r.Excluded, ", ")))
	}
}

func printPerLabel(table io.Writer, r metrics.Report, labels []string) {
	fmt.Fprintln(table, "label\tprecision\trecall\t    F1\tsupport")
	for _, label := range labels {
		s := r.PerLabel[label]
		fmt.Fprintf(table, "%s\t%9.2f\t%6.2f\t%6.2f\t%7d\n", printable(label), 100*s.Precision, 100*s.Recall, 100*s.F1, s.Support)
	}
}

func printConfusion(table io.Writer, r metrics.Report, labels []string) {
	const minWidth = 5
	fmt.Fprint(table, `gold \ predicted`)
	for _, label := range labels {
		fmt.Fprintf(table, "\t%*s", minWidth, printable(label))
	}
	fmt.Fprintln(table)
	for _, gold := range labels {
		fmt.Fprint(table, printable(gold))
		for _, predicted := range labels {
			width := max(minWidth, utf8.RuneCountInString(predicted))
			fmt.Fprintf(table, "\t%*d", width, r.Confusion[gold][predicted])
		}
		fmt.Fprintln(table)
	}
}

// printComparison prints a table of headline figures, with a column for each method.
func printComparison(out io.Writer, methods []string, reports []metrics.Report) error {
	table := newTable(out)
	fmt.Fprintf(table, "\t%s\n", strings.Join(methods, "\t"))
	for row, heading := range reports[0].Headlines() {
		fmt.Fprint(table, heading.Name)
		for column, method := range methods {
			figures := reports[column].Headlines()
			fmt.Fprintf(table, "\t%*.2f", len(method), 100*figures[row].Value)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}
