package cli

import (
	"bufio"
	"slices"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

func (c *console) classify() *cobra.Command {
	command := &cobra.Command{
		Use:     "classify --model DIR FILE...|-",
		Short:   "Label each utterance of some conversations",
		Example: `  echo '{"speaker": "Ana", "text": "Again?!"}' | erc classify --model model -`,
		Args:    cobra.MinimumNArgs(1),
	}
	var model modelFlags
	model.add(command.Flags())
	required(command, "model")
	in := c.input(command)
	output := command.Flags().String("output", "text", "text, jsonl or csv")
	explain := command.Flags().Bool("explain", false, "show the n-grams, or the turns and training examples, behind each label")

	command.RunE = func(command *cobra.Command, paths []string) error {
		out := bufio.NewWriter(c.out)
		write, err := newWriter(out, *output, *explain)
		if err != nil {
			return err
		}
		conversations, err := in.read(dataset.All, paths...)
		if err != nil {
			return err
		}
		var options []erc.Option
		if *explain {
			options = append(options, erc.WithEvidence())
		}
		m, err := model.open(command.Context(), options...)
		if err != nil {
			return err
		}
		defer m.Close()
		for result, err := range erc.ClassifyEach(command.Context(), m, slices.Values(conversations)) {
			if err == nil {
				err = write(result)
			}
			if err == nil {
				err = out.Flush()
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return command
}
