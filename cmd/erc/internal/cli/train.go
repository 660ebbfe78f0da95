package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/ngram"
)

// A trainer is a method with its settings. It trains and saves.
type trainer func(context.Context, task) (outcome, error)

type task struct {
	train, dev []erc.Conversation
	out        string
	force      bool
}

type outcome struct {
	scores []devScore
	missed []string // labels that the model never got right on the dev data
}

type devScore struct {
	of    string
	value float64
}

type trainCommand struct {
	*input
	task                       task
	method, trainPath, devPath string
	goal                       goalFlags
	ngram                      ngramFlags
	neural                     neuralFlags
	mplp                       mplpFlags
	compact                    compactFlags

	forNGrams, forNeural, forMPLP, forCompact group
}

func (c *console) train() *cobra.Command {
	var t trainCommand
	command := &cobra.Command{
		Use:   "train --method METHOD --train PATH --out DIR",
		Short: "Train a model on labelled conversations",
		Long: "Train a model on labelled conversations, tune and calibrate it on the dev data, and save it as a folder.\n" +
			"If the training of mplp or compact is stopped, the same command resumes it.",
		Example: "  erc train --method linear --train chats.jsonl --out model\n" +
			"  erc train --method compact --train chats.jsonl --out model\n" +
			"  erc train --method mplp --preset meld --train train_sent_emo.csv --dev dev_sent_emo.csv --out model",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return t.run(command.Context()) },
	}
	f := command.Flags()
	f.StringVar(&t.method, "method", "", fmt.Sprintf("mplp, compact, or one of %s", ngram.Methods()))
	f.StringVar(&t.trainPath, "train", "", "the training corpus: a file or a folder")
	f.StringVar(&t.devPath, "dev", "", "the dev corpus (default the folder's dev split, or a tenth of the training corpus)")
	t.input = c.input(command)
	f.StringVar(&t.task.out, "out", "", "the `folder` to save the model in")
	f.BoolVar(&t.task.force, "force", false, "replace a model that is already there")
	t.goal.add(f)
	f.StringArrayVar(&t.goal.exclude, "exclude", nil, "leave this `label` out of the metric")
	t.forNGrams, t.forNeural = newGroup(command, t.ngram.add), newGroup(command, t.neural.add)
	t.forCompact, t.forMPLP, t.neural.given = newGroup(command, t.compact.add), newGroup(command, t.mplp.add), f
	f.Lookup("epochs").Usage = "how often linear or compact reads its data (default by its size)"
	required(command, "method", "train", "out")
	command.MarkFlagsMutuallyExclusive("base", "stage1")
	return command
}

func (t *trainCommand) run(ctx context.Context) error {
	goal, err := t.goal.settings()
	if err != nil {
		return err
	}
	var fit trainer
	var taken []group
	switch t.method {
	case "mplp":
		fit, err = t.mplp.trainer(goal, &t.neural, t.status)
		taken = []group{t.forNeural, t.forMPLP}
	case "compact":
		fit, err = t.compact.trainer(goal, &t.neural, t.status)
		taken = []group{t.forNeural, t.forCompact}
	default:
		fit, err = t.ngram.trainer(t.method, goal)
		taken = []group{t.forNGrams}
	}
	for _, g := range []group{t.forNGrams, t.forNeural, t.forMPLP, t.forCompact} {
		err = cmp.Or(err, g.refuse("--method "+t.method, taken...))
	}
	if err != nil {
		return err
	}
	if err := t.readData(); err != nil {
		return err
	}
	o, err := fit(ctx, t.task)
	if err != nil {
		return err
	}

	t.status.clear()
	if len(o.missed) > 0 {
		t.status.warn(fmt.Sprintf("the model never found %q on the dev data; more examples or --metric macro-f1 may help", o.missed))
	}
	for _, score := range o.scores {
		fmt.Fprintf(t.out, "%s: %s %.4f on the dev data\n", score.of, goal.Metric, score.value)
	}
	_, err = fmt.Fprintln(t.out, "saved", t.task.out)
	return err
}

func (t *trainCommand) readData() (err error) {
	if t.task.train, err = t.read(dataset.Train, t.trainPath); err != nil {
		return err
	}
	if t.devPath == "" && hasSplit(t.trainPath, dataset.Dev) {
		t.devPath = t.trainPath
	}
	if t.devPath != "" {
		t.task.dev, err = t.read(dataset.Dev, t.devPath)
	}
	dataset.UnifyLabels(t.task.dev, slices.Collect(maps.Keys(erc.CountLabels(t.task.train)))...)
	return err
}
