package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/metrics"
)

func (c *console) eval() *cobra.Command {
	command := &cobra.Command{
		Use:     "eval --model DIR PATH...",
		Short:   "Score a model on labelled conversations",
		Long:    "Score a model on labelled conversations. From a folder with several splits, the test split is read.",
		Example: "  erc eval --model model --exclude none dailydialog/test",
		Args:    cobra.MinimumNArgs(1),
	}
	var model modelFlags
	model.add(command)
	in := c.input(command)
	f := command.Flags()
	exclude := f.StringArray("exclude", nil, "leave this `label` out of the F1 figures")
	renames := f.StringArray("map", nil, "score a gold label as one of the model's, as `GOLD=LABEL`")
	asJSON := f.Bool("json", false, "print JSON")

	command.RunE = func(command *cobra.Command, paths []string) (err error) {
		o := metrics.Options{Exclude: *exclude, Progress: c.status.report}
		if o.Map, err = pairs("map", "GOLD=LABEL", *renames); err != nil {
			return err
		}
		conversations, err := in.read(dataset.Test, paths...)
		if err != nil {
			return err
		}
		m, err := model.open(command.Context())
		if err != nil {
			return err
		}
		defer m.Close()
		e, err := metrics.Evaluate(command.Context(), m, conversations, o)
		if err != nil {
			return err
		}
		c.warnAbout(e, m.Labels())
		if *asJSON {
			return c.printJSON(struct {
				*metrics.Evaluation
				Model erc.Info `json:"model"`
			}{e, m.Info()})
		}
		return printReport(c.out, e.Report)
	}
	return command
}

func (c *console) warnAbout(e *metrics.Evaluation, labels []string) {
	c.status.clear()
	if len(e.Unknown) > 0 {
		c.status.warn(fmt.Sprintf("the gold labels %q are unknown to the model and count as mistakes; rename them with --map GOLD=LABEL to one of %q",
			slices.Sorted(maps.Keys(e.Unknown)), labels))
	}
	if e.TrainedOn > 0 {
		c.status.warn(fmt.Sprintf("%d of these conversations were in the model's training data, which flatters its scores", e.TrainedOn))
	}
}

func printReport(out io.Writer, r metrics.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "utterances\t%d\n", r.Utterances)
	var within metrics.Intervals
	if r.Intervals != nil {
		within = *r.Intervals
	}
	figure := func(name string, value float64, i metrics.Interval) {
		if fmt.Fprintf(w, "%s\t%6.2f", name, 100*value); r.Intervals != nil {
			fmt.Fprintf(w, "  (95%%: %.2f to %.2f)", 100*i[0], 100*i[1])
		}
		fmt.Fprintln(w)
	}
	figure("accuracy", r.Accuracy, within.Accuracy)
	figure("weighted F1", r.WeightedF1, within.WeightedF1)
	figure("micro F1", r.MicroF1, within.MicroF1)
	figure("macro F1", r.MacroF1, within.MacroF1)
	figure("calibration error", r.ECE, within.ECE)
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
