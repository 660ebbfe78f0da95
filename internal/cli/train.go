package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
)

const defaultBase = "facebook/bart-large"

type trainCommand struct {
	*input
	method, trainPath, devPath, base string
	job                              mplp.Job
	engine                           engineFlags
	settings                         mplpFlags
}

func (c *console) train() *cobra.Command {
	var t trainCommand
	command := &cobra.Command{
		Use:   "train --method mplp --train PATH --out DIR",
		Short: "Train a model on labelled conversations",
		Long: "Train a model on labelled conversations, keep its best epoch on the dev data, and save it as a folder.\n" +
			"If training is stopped, the same command resumes it.",
		Example: "  erc train --method mplp --preset meld --train train_sent_emo.csv --dev dev_sent_emo.csv --out model",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return t.run(command) },
	}
	f := command.Flags()
	f.StringVar(&t.method, "method", "", "the kind of model: mplp")
	f.StringVar(&t.trainPath, "train", "", "the training corpus: a file or a folder")
	f.StringVar(&t.devPath, "dev", "", "the dev corpus (default the folder's dev split, or a tenth of the training corpus)")
	t.input = c.input(command)
	f.StringVar(&t.job.Out, "out", "", "the `folder` to save the model in")
	f.BoolVar(&t.job.Force, "force", false, "replace a model that is already there")
	f.StringVar(&t.base, "base", defaultBase, "the BART to start from: a Hugging Face name or a folder")
	f.StringVar(&t.job.Stage1, "stage1", "", "reuse the first stage of the model in this `folder`")
	f.StringVar(&t.job.Checkpoints, "checkpoints", "", "the `folder` for checkpoints (default OUT.checkpoints)")
	f.DurationVar(&t.job.CheckpointEvery, "checkpoint-every", 10*time.Minute, "time between checkpoints")
	t.engine.add(command)
	t.settings.add(f)
	required(command, "method", "train", "out")
	command.MarkFlagsMutuallyExclusive("base", "stage1")
	return command
}

func (t *trainCommand) run(command *cobra.Command) (err error) {
	if t.method != "mplp" {
		return usagef("unknown method %q: use mplp", t.method)
	}
	j := &t.job
	j.Progress = t.status.report
	if err := t.settings.apply(command.Flags(), j); err != nil {
		return err
	}
	if j.Backend, err = t.engine.open(); err != nil {
		return err
	}
	if j.Train, err = t.read(dataset.Train, t.trainPath); err != nil {
		return err
	}
	if t.devPath == "" && hasSplit(t.trainPath, dataset.Dev) {
		t.devPath = t.trainPath
	}
	if t.devPath != "" {
		if j.Dev, err = t.read(dataset.Dev, t.devPath); err != nil {
			return err
		}
	}
	if j.Settings.Glosses, err = t.settings.readGlosses(erc.CountLabels(j.Train)); err != nil {
		return err
	}
	if err := j.Check(); err != nil {
		return err
	}
	return t.fit(command.Context())
}

func (t *trainCommand) fit(ctx context.Context) (err error) {
	j := t.job
	if j.Stage1 == "" {
		if j.Base, err = hub.Fetch(ctx, t.base, t.status.download); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
	}
	summary, err := mplp.Train(ctx, j)
	if err != nil {
		return err
	}
	t.status.clear()
	if len(summary.Missed) > 0 {
		t.status.warn(fmt.Sprintf("the model never found %q on the dev data; more examples or --metric macro-f1 may help", summary.Missed))
	}
	for i, score := range summary.DevScores {
		fmt.Fprintf(t.out, "stage %d: %s %.4f on the dev data\n", i+1, j.Settings.Metric, score)
	}
	_, err = fmt.Fprintln(t.out, "saved", j.Out)
	return err
}
