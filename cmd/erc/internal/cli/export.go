package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/erc/erc/export"
	"github.com/erc/erc/pretrained"
)

func (c *console) export() *cobra.Command {
	command := &cobra.Command{
		Use:     "export [--model DIR] --out DIR",
		Short:   "Copy a model to ship it, without its training text",
		Example: "  erc export --model model --int8 --out model-int8",
		Args:    cobra.NoArgs,
	}
	var o export.Options
	f := command.Flags()
	dir, out := f.String("model", "", modelUsage), f.String("out", "", "the `folder` to save the copy in")
	f.BoolVar(&o.Int8, "int8", false, "quantise, for a quarter of the size and about twice the speed")
	f.BoolVar(&o.ONNX, "onnx", false, "add files that ONNX Runtime runs anywhere, and a page on their inputs and outputs")
	f.BoolVar(&o.KeepText, "keep-text", false, "keep MPLP's training text, for --explain and for other retrievers")
	f.BoolVar(&o.Force, "force", false, "replace a model that is already there")
	required(command, "out")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if *dir == "" {
			err = export.FS(command.Context(), pretrained.Files(), *out, o)
		} else {
			err = export.Folder(command.Context(), *dir, *out, o)
		}
		if err == nil {
			_, err = fmt.Fprintln(c.out, "saved", *out)
		}
		return err
	}
	return command
}
