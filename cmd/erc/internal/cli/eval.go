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

// evalCommand either scores a trained model or, with --method, cross-validates methods.
type evalCommand struct {
	*input
	asJSON bool
	common commonFlags

	forModel   flagGroup
	model      modelFlags
	labelMap   []string
	reportPath string

	forFolds flagGroup
	methods  []string
	folds    int
	ngram    ngramFlags
}

func newEvalCommand(console *console) *cobra.Command {
	c := &evalCommand{}
	command := &cobra.Command{
		Use:   "eval [--model NAME|DIR | --method METHOD,... --folds N] PATH...",
		Short: "Score a model, or cross-validate methods, on labelled conversations",
		Long: "Score a model, or cross-validate n-gram methods, on labelled conversations.\n" +
			"From a folder with several splits, --model reads the test split and --folds reads all.",
		Example: "  erc eval --model model --exclude none dailydialog/test\n" +
			"  erc eval --method naive,linear --folds 6 swda",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error { return c.run(command.Context(), paths) },
	}
	f := command.Flags()
	c.input = newInput(console, f)
	f.BoolVar(&c.asJSON, "json", false, "print JSON")
	f.StringArrayVar(&c.common.exclude, "exclude", nil, "leave this `label` out of the F1 figures")
	c.forModel = newFlagGroup(command, func(f *pflag.FlagSet) {
		c.model.add(f)
		f.StringVar(&c.reportPath, "report", "", "also write an HTML `file` with confusion, calibration and the most confident mistakes")
		f.StringArrayVar(&c.labelMap, "map", nil, "score a gold label as one of the model's, as `GOLD=LABEL`")
	})
	c.forFolds = newFlagGroup(command, func(f *pflag.FlagSet) {
		f.StringSliceVar(&c.methods, "method", nil, fmt.Sprintf("cross-validate any of %s", ngram.Methods()))
		f.IntVar(&c.folds, "folds", 6, "how many folds of conversations")
		c.common.add(f)
		c.ngram.add(f)
	})
	return command
}

func (c *evalCommand) run(ctx context.Context, paths []string) error {
	if len(c.methods) > 0 {
		return c.crossValidate(ctx, paths)
	}
	return c.scoreModel(ctx, paths)
}

// modelScores is what --json prints for a model.
type modelScores struct {
	*metrics.Evaluation
	Model erc.Info `json:"model"`
}

// scoreModel evaluates a trained model on the paths' labelled conversations, saves any report, and
// prints the scores.
func (c *evalCommand) scoreModel(ctx context.Context, paths []string) error {
	if err := c.forFolds.refuse("scoring a model"); err != nil {
		return err
	}
	labelMap, err := parsePairs("map", "GOLD=LABEL", c.labelMap)
	if err != nil {
		return err
	}
	if err := checkReportPath(c.reportPath); err != nil {
		return err
	}
	conversations, err := c.read(dataset.Test, paths...)
	if err != nil {
		return err
	}
	model, err := c.model.open(ctx, c.status)
	if err != nil {
		return err
	}
	defer model.Close()

	knownLabels := slices.AppendSeq(slices.Clone(model.Labels()), maps.Keys(labelMap))
	dataset.UnifyLabels(conversations, knownLabels...)
	options := metrics.Options{Exclude: c.common.exclude, Map: labelMap, Progress: c.status.progress}
	evaluation, err := metrics.Evaluate(ctx, model, conversations, options)
	if err != nil {
		return err
	}
	c.status.clear()

	render := func(w io.Writer) error { return report.Evaluation(w, evaluation) }
	if err := saveReport(c.reportPath, render); err != nil {
		return err
	}
	c.warnAbout(evaluation, model.Labels())
	if c.asJSON {
		return c.printJSON(modelScores{Evaluation: evaluation, Model: model.Info()})
	}
	return printScores(c.out, evaluation.Report)
}

// warnAbout warns of what makes the scores misleading: gold labels that the model lacks, and
// conversations that it was trained on.
func (c *evalCommand) warnAbout(e *metrics.Evaluation, modelLabels []string) {
	if len(e.Unknown) > 0 {
		unknown := slices.Sorted(maps.Keys(e.Unknown))
		c.status.warn(fmt.Sprintf("the gold labels %q are unknown to the model and count as mistakes; "+
			"rename them with --map GOLD=LABEL to one of %q", unknown, modelLabels))
	}
	if e.TrainedOn > 0 {
		c.status.warn(fmt.Sprintf("%d of these conversations were in the model's training data, which flatters its scores", e.TrainedOn))
	}
}

// methodScores is what --json prints for a method that was cross-validated.
type methodScores struct {
	metrics.Report
	Folds    int            `json:"folds"`
	Settings ngram.Settings `json:"settings"` // a zero means that each fold chose its own value
}

// crossValidate trains and scores each n-gram method of --method on the same folds, and prints the
// results.
func (c *evalCommand) crossValidate(ctx context.Context, paths []string) error {
	if err := c.forModel.refuse("--method"); err != nil {
		return err
	}
	common, err := c.common.settings()
	if err != nil {
		return err
	}
	if c.folds < 2 {
		return usagef("--folds must be at least 2")
	}
	settings := make([]ngram.Settings, len(c.methods))
	for i, method := range c.methods {
		settings[i], err = c.ngram.settings(method, common)
		if err != nil {
			return err
		}
	}
	conversations, err := c.read(dataset.All, paths...)
	if err != nil {
		return err
	}
	folds, err := dataset.Folds(conversations, c.folds, common.Seed)
	if err != nil {
		return err
	}

	progress := erc.Progress{Task: "folds", Total: c.folds * len(c.methods)}
	reports := make([]metrics.Report, len(c.methods))
	for i := range c.methods {
		fit := func(ctx context.Context, train []erc.Conversation) (erc.Classifier, error) {
			c.status.progress(progress)
			progress.Done++
			return ngram.Train(ctx, settings[i], train, nil)
		}
		reports[i], err = metrics.CrossValidate(ctx, fit, folds, common.Exclude...)
		if err != nil {
			return err
		}
	}
	c.status.clear()
	return c.printMethods(settings, reports)
}

// printMethods prints the results of cross-validation: as JSON, as one method's full scores, or as
// a comparison of several. settings and reports are in the order of c.methods.
func (c *evalCommand) printMethods(settings []ngram.Settings, reports []metrics.Report) error {
	byMethod := map[string]methodScores{}
	for i, method := range c.methods {
		byMethod[method] = methodScores{Report: reports[i], Folds: c.folds, Settings: settings[i]}
	}
	single := len(c.methods) == 1
	switch {
	case c.asJSON && single:
		return c.printJSON(byMethod[c.methods[0]])
	case c.asJSON:
		return c.printJSON(byMethod)
	case single:
		return printScores(c.out, reports[0])
	default:
		fmt.Fprintf(c.out, "%d-fold cross-validation on %d utterances, in percent\n\n", c.folds, reports[0].Utterances)
		return printComparison(c.out, c.methods, reports)
	}
}
