package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/ngram"
)

// A trainer is a method whose settings have been checked. It trains a model and saves it.
type trainer interface {
	train(context.Context, trainingTask) (trainingResult, error)
}

// A trainingTask is what every method is given.
type trainingTask struct {
	train, dev []erc.Conversation
	out        string
	force      bool
}

type trainingResult struct {
	scores []devScore
	missed []string // labels that the model never got right on the dev data
}

type devScore struct {
	name  string // of the method, or of its stage
	value float64
}

type trainCommand struct {
	*input
	method    string
	trainPath string
	devPath   string
	outDir    string
	force     bool
	common    commonFlags

	ngram   ngramFlags
	neural  neuralFlags
	mplp    mplpFlags
	compact compactFlags

	forNGrams, forNeural, forMPLP, forCompact flagGroup
}

func newTrainCommand(console *console) *cobra.Command {
	c := &trainCommand{}
	command := &cobra.Command{
		Use:   "train --method METHOD --train PATH --out DIR",
		Short: "Train a model on labelled conversations",
		Long: "Train a model on labelled conversations, tune and calibrate it on the dev data, and save it as a folder.\n" +
			"If the training of mplp or compact is stopped, the same command resumes it.",
		Example: "  erc train --method linear --train chats.jsonl --out model\n" +
			"  erc train --method compact --train chats.jsonl --out model\n" +
			"  erc train --method mplp --preset meld --train train_sent_emo.csv --dev dev_sent_emo.csv --out model",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	f := command.Flags()
	f.StringVar(&c.method, "method", "", fmt.Sprintf("mplp, compact, or one of %s", ngram.Methods()))
	f.StringVar(&c.trainPath, "train", "", "the training corpus: a file or a folder")
	f.StringVar(&c.devPath, "dev", "", "the dev corpus (default the folder's dev split, or a tenth of the training corpus)")
	c.input = newInput(console, f)
	f.StringVar(&c.outDir, "out", "", "the `folder` to save the model in")
	f.BoolVar(&c.force, "force", false, "replace a model that is already there")
	c.common.add(f)
	f.StringArrayVar(&c.common.exclude, "exclude", nil, "leave this `label` out of the metric")

	c.forNGrams = newFlagGroup(command, c.ngram.add)
	c.forNeural = newFlagGroup(command, c.neural.add)
	c.forCompact = newFlagGroup(command, c.compact.add)
	c.forMPLP = newFlagGroup(command, c.mplp.add)
	c.neural.commandLine = f
	// Two groups define --epochs, and the command has only the first one's flag.
	f.Lookup("epochs").Usage = "how often linear or compact reads its data (default by its size)"

	markRequired(command, "method", "train", "out")
	command.MarkFlagsMutuallyExclusive("base", "stage1")
	return command
}

func (c *trainCommand) run(ctx context.Context) error {
	common, err := c.common.settings()
	if err != nil {
		return err
	}
	trainer, err := c.newTrainer(common)
	if err != nil {
		return err
	}
	if err := c.refuseOtherMethodsFlags(); err != nil {
		return err
	}
	train, err := c.read(dataset.Train, c.trainPath)
	if err != nil {
		return err
	}
	dev, err := c.readDev(train)
	if err != nil {
		return err
	}
	result, err := trainer.train(ctx, trainingTask{train: train, dev: dev, out: c.outDir, force: c.force})
	if err != nil {
		return err
	}
	return c.printResult(result, common.Metric)
}

func (c *trainCommand) newTrainer(common mplp.Settings) (trainer, error) {
	switch c.method {
	case "mplp":
		return newMPLPTrainer(common, c.mplp, c.neural, c.status)
	case "compact":
		return newCompactTrainer(common, c.compact, c.neural, c.status)
	default:
		settings, err := c.ngram.settings(c.method, common)
		if err != nil {
			return nil, err
		}
		return ngramTrainer{settings: settings}, nil
	}
}

// refuseOtherMethodsFlags returns a usage error if a flag was given that the chosen method would
// ignore.
func (c *trainCommand) refuseOtherMethodsFlags() error {
	var allowed []flagGroup
	switch c.method {
	case "mplp":
		allowed = []flagGroup{c.forNeural, c.forMPLP}
	case "compact":
		allowed = []flagGroup{c.forNeural, c.forCompact}
	default:
		allowed = []flagGroup{c.forNGrams}
	}
	for _, group := range []flagGroup{c.forNGrams, c.forNeural, c.forMPLP, c.forCompact} {
		if err := group.refuse("--method "+c.method, allowed...); err != nil {
			return err
		}
	}
	return nil
}

// readDev returns the dev data, with its labels spelt as in the training data. If there is
// none it returns nil, and the method holds out some of the training data.
func (c *trainCommand) readDev(train []erc.Conversation) ([]erc.Conversation, error) {
	path := c.devPath
	if path == "" && hasSplit(c.trainPath, dataset.Dev) {
		path = c.trainPath
	}
	if path == "" {
		return nil, nil
	}
	dev, err := c.read(dataset.Dev, path)
	if err != nil {
		return nil, err
	}
	trainLabels := slices.Collect(maps.Keys(erc.CountLabels(train)))
	dataset.UnifyLabels(dev, trainLabels...)
	return dev, nil
}

func (c *trainCommand) printResult(result trainingResult, metric metrics.Metric) error {
	c.status.clear()
	if len(result.missed) > 0 {
		c.status.warn(fmt.Sprintf("the model never found %q on the dev data; more examples or --metric macro-f1 may help", result.missed))
	}
	for _, score := range result.scores {
		fmt.Fprintf(c.out, "%s: %s %.4f on the dev data\n", score.name, metric, score.value)
	}
	_, err := fmt.Fprintln(c.out, "saved", c.outDir)
	return err
}
