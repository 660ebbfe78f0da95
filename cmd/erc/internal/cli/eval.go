package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/ngram"
	"github.com/erc/erc/report"
)

type evalCommand struct {
	*input
	asJSON bool

	model   modelFlags
	renames []string
	report  string

	methods []string
	folds   int
	goal    goalFlags
	ngram   ngramFlags
}

func (c *console) eval() *cobra.Command {
	command := &cobra.Command{
		Use:   "eval [--model DIR | --method METHOD,... --folds N] PATH...",
		Short: "Score a model, or cross-validate methods, on labelled conversations",
		Long: "Score a model, or cross-validate n-gram methods, on labelled conversations.\n" +
			"From a folder with several splits, --model reads the test split and --folds reads all.",
		Example: "  erc eval --model model --exclude none dailydialog/test\n  erc eval --method naive,linear --folds 6 swda",
		Args:    cobra.MinimumNArgs(1),
	}
	e := evalCommand{input: c.input(command)}
	command.Flags().BoolVar(&e.asJSON, "json", false, "print JSON")
	command.Flags().StringArrayVar(&e.goal.exclude, "exclude", nil, "leave this `label` out of the F1 figures")
	forModel := newGroup(command, func(f *pflag.FlagSet) {
		e.model.add(f)
		f.StringVar(&e.report, "report", "", "also write an HTML `file` with confusion, calibration and the most confident mistakes")
		f.StringArrayVar(&e.renames, "map", nil, "score a gold label as one of the model's, as `GOLD=LABEL`")
	})
	forFolds := newGroup(command, func(f *pflag.FlagSet) {
		f.StringSliceVar(&e.methods, "method", nil, fmt.Sprintf("cross-validate any of %s", ngram.Methods()))
		f.IntVar(&e.folds, "folds", 6, "how many folds of conversations")
		e.goal.add(f)
		e.ngram.add(f)
	})
	command.RunE = func(command *cobra.Command, paths []string) error {
		run, err := e.scoreModel, forFolds.refuse("scoring a model")
		if len(e.methods) > 0 {
			run, err = e.crossValidate, forModel.refuse("--method")
		}
		if err != nil {
			return err
		}
		return run(command.Context(), paths)
	}
	return command
}

func (e *evalCommand) scoreModel(ctx context.Context, paths []string) (err error) {
	o := metrics.Options{Exclude: e.goal.exclude, Progress: e.status.report}
	if o.Map, err = pairs("map", "GOLD=LABEL", e.renames); err != nil {
		return err
	}
	if err := checkReport(e.report); err != nil {
		return err
	}
	conversations, err := e.read(dataset.Test, paths...)
	if err != nil {
		return err
	}
	m, err := e.model.open(ctx)
	if err != nil {
		return err
	}
	defer m.Close()
	dataset.UnifyLabels(conversations, slices.Concat(m.Labels(), slices.Collect(maps.Keys(o.Map)))...)
	evaluation, err := metrics.Evaluate(ctx, m, conversations, o)
	if err == nil {
		err = saveReport(e.report, func(w io.Writer) error { return report.Evaluation(w, evaluation) })
	}
	if err != nil {
		return err
	}
	e.warnAbout(evaluation, m.Labels())
	if e.asJSON {
		return e.printJSON(struct {
			*metrics.Evaluation
			Model erc.Info `json:"model"`
		}{evaluation, m.Info()})
	}
	return printReport(e.out, evaluation.Report)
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

// A validation is a method's report, as JSON gives it.
type validation struct {
	metrics.Report
	Folds    int            `json:"folds"`
	Settings ngram.Settings `json:"settings"` // a zero was chosen in each fold
}

func (e *evalCommand) crossValidate(ctx context.Context, paths []string) error {
	goal, err := e.goal.settings()
	if err != nil {
		return err
	}
	if e.folds < 2 {
		return usagef("--folds must be at least 2")
	}
	all := make([]validation, len(e.methods))
	for i, method := range e.methods {
		if all[i].Settings, err = e.ngram.settings(method, goal); err != nil {
			return err
		}
	}
	conversations, err := e.read(dataset.All, paths...)
	if err != nil {
		return err
	}
	folds, err := dataset.Folds(conversations, e.folds, goal.Seed)
	if err != nil {
		return err
	}

	progress := erc.Progress{Task: "folds", Total: e.folds * len(all)}
	reports, byMethod := make([]metrics.Report, len(all)), map[string]validation{}
	for i, v := range all {
		fit := func(ctx context.Context, train []erc.Conversation) (erc.Classifier, error) {
			e.status.report(progress)
			progress.Done++
			return ngram.Train(ctx, v.Settings, train, nil)
		}
		if reports[i], err = metrics.CrossValidate(ctx, fit, folds, goal.Exclude...); err != nil {
			return err
		}
		byMethod[e.methods[i]] = validation{reports[i], e.folds, v.Settings}
	}
	e.status.clear()
	switch {
	case e.asJSON && len(all) == 1:
		return e.printJSON(byMethod[e.methods[0]])
	case e.asJSON:
		return e.printJSON(byMethod)
	case len(all) == 1:
		return printReport(e.out, reports[0])
	}
	fmt.Fprintf(e.out, "%d-fold cross-validation on %d utterances, in percent\n\n", e.folds, reports[0].Utterances)
	return printComparison(e.out, e.methods, reports)
}
