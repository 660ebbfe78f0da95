package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/export"
	"github.com/erc/erc/pretrained"
)

type exportCommand struct {
	*input
	model    string // a folder or a Hugging Face name; empty for the embedded model
	modelDir string // where that model is
	outDir   string
	options  export.Options

	devPath string
	forDev  flagGroup
	backend backendFlags
}

func newExportCommand(console *console) *cobra.Command {
	c := &exportCommand{}
	command := &cobra.Command{
		Use:     "export [--model NAME|DIR] [--dev PATH] --out DIR",
		Short:   "Copy a model to ship it, without its training text",
		Example: "  erc export --model model --int8 --dev dev.jsonl --out model-int8",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	f := command.Flags()
	f.StringVar(&c.model, "model", "", modelUsage)
	f.StringVar(&c.outDir, "out", "", "the `folder` to save the copy in")
	f.BoolVar(&c.options.Int8, "int8", false, "quantise, for a quarter of the size and about twice the speed")
	f.BoolVar(&c.options.ONNX, "onnx", false, "add files that ONNX Runtime runs anywhere, and a page on their inputs and outputs")
	f.BoolVar(&c.options.KeepIndex, "keep-index", false, "keep MPLP's index of training words, so that the copy retrieves as its source does")
	f.BoolVar(&c.options.KeepText, "keep-text", false, "keep that index and MPLP's training text, for --explain and for other retrievers")
	f.BoolVar(&c.options.Force, "force", false, "replace a model that is already there")
	f.StringVar(&c.devPath, "dev", "", "score the copy on the labelled conversations at this `path`")
	c.forDev = newFlagGroup(command, func(f *pflag.FlagSet) {
		c.input = newInput(console, f)
		c.backend.add(f, "cpu, and torch on a GPU", "cpu")
	})
	markRequired(command, "out")
	return command
}

func (c *exportCommand) run(ctx context.Context) error {
	if err := c.prepareScoring(); err != nil {
		return err
	}
	if err := c.findModel(ctx); err != nil {
		return err
	}
	if err := c.matchDevLabels(ctx); err != nil {
		return err
	}
	if err := c.export(ctx); err != nil {
		return err
	}
	if c.devPath != "" {
		saved, err := erc.ReadFolder(ctx, os.DirFS(c.outDir))
		if err != nil {
			return err
		}
		fmt.Fprintf(c.out, "the copy: %s %.4f on the dev data\n", saved.Info.Metric, saved.Info.DevScore)
	}
	_, err := fmt.Fprintln(c.out, "saved", c.outDir)
	return err
}

// prepareScoring adds the --dev data, and a backend to score it with, to the export's options.
// Without --dev, it refuses the flags that apply only to scoring.
func (c *exportCommand) prepareScoring() error {
	if c.devPath == "" {
		return c.forDev.refuse("an export without --dev")
	}
	backend, err := c.backend.open()
	if err != nil {
		return err
	}
	dev, err := c.read(dataset.Dev, c.devPath)
	if err != nil {
		return err
	}
	// The library would take an empty list to mean that no score is wanted.
	if len(erc.CountLabels(dev)) == 0 {
		return fmt.Errorf("--dev: %s has no labelled utterance", c.devPath)
	}
	c.options.Dev = dev
	c.options.OpenWith = []erc.Option{erc.WithBackend(backend)}
	return nil
}

// findModel sets modelDir to the folder of --model, downloading the model if need be. It leaves
// modelDir empty for the embedded model.
func (c *exportCommand) findModel(ctx context.Context) error {
	if c.model == "" {
		return nil
	}
	// Nothing is downloaded for a copy that could not be saved.
	if _, err := os.Stat(c.model); err != nil {
		if err := erc.CheckSave(c.outDir, c.options.Force); err != nil {
			return err
		}
	}
	dir, err := fetchModel(ctx, "model", c.model, c.status)
	if err != nil {
		return err
	}
	c.modelDir = dir
	return nil
}

// matchDevLabels spells the labels of --dev as the model does.
func (c *exportCommand) matchDevLabels(ctx context.Context) error {
	if c.devPath == "" {
		return nil
	}
	source, err := erc.ReadFolder(ctx, c.sourceFiles())
	if err != nil {
		return fmt.Errorf("--model: %w", err)
	}
	dataset.UnifyLabels(c.options.Dev, source.Info.Labels...)
	return nil
}

func (c *exportCommand) sourceFiles() fs.FS {
	if c.modelDir == "" {
		return pretrained.Files()
	}
	return os.DirFS(c.modelDir)
}

func (c *exportCommand) export(ctx context.Context) error {
	if c.modelDir == "" {
		return export.FS(ctx, pretrained.Files(), c.outDir, c.options)
	}
	// Unlike FS, this refuses to write inside the source.
	return export.Folder(ctx, c.modelDir, c.outDir, c.options)
}
