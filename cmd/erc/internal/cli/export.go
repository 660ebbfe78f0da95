package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/erc/erc/export"
	"github.com/erc/erc/pretrained"
)

type exportCommand struct {
	*console
	modelDir string // empty for the embedded model
	outDir   string
	options  export.Options
}

func newExportCommand(console *console) *cobra.Command {
	c := &exportCommand{console: console}
	command := &cobra.Command{
		Use:     "export [--model DIR] --out DIR",
		Short:   "Copy a model to ship it, without its training text",
		Example: "  erc export --model model --int8 --out model-int8",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	f := command.Flags()
	f.StringVar(&c.modelDir, "model", "", modelUsage)
	f.StringVar(&c.outDir, "out", "", "the `folder` to save the copy in")
	f.BoolVar(&c.options.Int8, "int8", false, "quantise, for a quarter of the size and about twice the speed")
	f.BoolVar(&c.options.ONNX, "onnx", false, "add files that ONNX Runtime runs anywhere, and a page on their inputs and outputs")
	f.BoolVar(&c.options.KeepText, "keep-text", false, "keep MPLP's training text, for --explain and for other retrievers")
	f.BoolVar(&c.options.Force, "force", false, "replace a model that is already there")
	markRequired(command, "out")
	return command
}

func (c *exportCommand) run(ctx context.Context) error {
	if err := c.export(ctx); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c.out, "saved", c.outDir)
	return err
}

func (c *exportCommand) export(ctx context.Context) error {
	if c.modelDir == "" {
		return export.FS(ctx, pretrained.Files(), c.outDir, c.options)
	}
	return export.Folder(ctx, c.modelDir, c.outDir, c.options)
}
