package cli

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

type classifyCommand struct {
	*input
	model   modelFlags
	output  string
	explain bool
}

func (c *console) classify() *cobra.Command {
	command := &cobra.Command{
		Use:     "classify [--model DIR] FILE...|-",
		Short:   "Label each utterance of some conversations",
		Long:    "Label each utterance of some conversations.\nA transcript on standard input, with `Speaker: text` on each line, is answered line by line.",
		Example: "  erc classify chat.txt\n  tail -f chat.txt | erc classify --output jsonl -",
		Args:    cobra.MinimumNArgs(1),
	}
	var cc classifyCommand
	cc.model.add(command.Flags())
	cc.input = c.input(command)
	command.Flags().StringVar(&cc.output, "output", "text", "text, jsonl or csv")
	command.Flags().BoolVar(&cc.explain, "explain", false, "show the n-grams, or the turns and training examples, behind each label")
	command.RunE = func(command *cobra.Command, paths []string) error { return cc.run(command.Context(), paths) }
	return command
}

func (c *classifyCommand) run(ctx context.Context, paths []string) (err error) {
	out, look := bufio.NewWriter(c.out), newLook(c.out)
	write, err := newWriter(out, c.output, c.explain, look)
	if err != nil {
		return err
	}
	var conversations []erc.Conversation
	following := slices.Equal(paths, []string{"-"})
	if !following { // a fault in a file shows before the model has loaded
		if conversations, err = c.read(dataset.All, paths...); err != nil {
			return err
		}
	}
	var options []erc.Option
	if c.explain {
		options = append(options, erc.WithEvidence())
	}
	m, err := c.model.open(ctx, options...)
	if err != nil {
		return err
	}
	defer m.Close()
	look.labels = m.Labels()

	show := func(r erc.Result, start int) error { return cmp.Or(write(r, start), out.Flush()) }
	if following {
		if conversations, err = c.follow(ctx, m, show); err != nil {
			return err
		}
	}
	for result, err := range erc.ClassifyEach(ctx, m, slices.Values(conversations)) {
		if err == nil {
			err = show(result, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follow answers a transcript on standard input as it comes, and returns anything else.
func (c *classifyCommand) follow(ctx context.Context, m *erc.Model, show writer) ([]erc.Conversation, error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		c.format = cmp.Or(c.format, string(dataset.Transcript))
	}
	session, turns := erc.NewSession(m), 0
	c.live = func(u erc.Utterance) error {
		p, err := session.Add(ctx, u)
		if turns++; err != nil {
			return err
		}
		return show(erc.Result{Conversation: erc.Conversation{ID: "1", Utterances: []erc.Utterance{u}}, Predictions: []erc.Prediction{p}}, turns-1)
	}
	return c.read(dataset.All, "-")
}
