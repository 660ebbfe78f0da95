package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/report"
)

type classifyCommand struct {
	*input
	model          modelFlags
	output, report string
	view           view

	reported []erc.Result
	places   map[string]int // in reported, by id
	turns    int
	bad      int
}

func (c *console) classify() *cobra.Command {
	command := &cobra.Command{
		Use:     "classify [--model DIR] FILE...|-",
		Short:   "Label each utterance of some conversations",
		Long:    "Label each utterance of some conversations.\nA transcript on standard input, with `Speaker: text` on each line, is answered as it arrives.",
		Example: "  erc classify chat.txt --report chat.html\n  erc classify --output csv tickets.xlsx > labelled.csv\n  tail -f chat.txt | erc classify --output jsonl -",
		Args:    cobra.MinimumNArgs(1),
	}
	cc, f := &classifyCommand{places: map[string]int{}}, command.Flags()
	cc.model.add(f)
	f.StringVar(&cc.output, "output", "text", "text, jsonl or csv")
	f.StringVar(&cc.report, "report", "", "also write an HTML `file` with the transcript, charts and turning points")
	f.BoolVar(&cc.view.explain, "explain", false, "show the n-grams, or the turns and training examples, behind each label")
	f.BoolVar(&cc.view.noText, "no-text", false, "leave what was said out of the output and the report")
	f.BoolVar(&cc.view.keepGoing, "keep-going", false, "write an error record for a bad row, go on, and exit with 1")
	command.MarkFlagsMutuallyExclusive("explain", "no-text")
	cc.input = c.input(command)
	command.RunE = func(command *cobra.Command, paths []string) error { return cc.run(command.Context(), paths) }
	return command
}

func (c *classifyCommand) run(ctx context.Context, paths []string) error {
	out := bufio.NewWriterSize(c.out, 64<<10)
	first, _ := os.Stat(paths[0])
	c.view.look, c.view.several = newLook(c.out), len(paths) > 1 || first != nil && first.IsDir()
	write, err := c.view.writer(out, c.output)
	if err := cmp.Or(err, checkPaths(paths), checkReport(c.report)); err != nil {
		return err
	}
	var options []erc.Option
	if c.view.explain {
		options = append(options, erc.WithEvidence())
	}
	m, err := c.model.open(ctx, options...)
	if err != nil {
		return err
	}
	defer m.Close()
	c.view.look.labels = m.Labels()
	if slices.Contains(paths, "-") && term.IsTerminal(int(os.Stdin.Fd())) {
		c.options.Format = cmp.Or(c.options.Format, dataset.Transcript)
	}
	for _, path := range paths {
		for r, err := range dataset.Classify(ctx, m, c.stream(path, dataset.StreamOptions{Window: max(1, m.Window()), KeepGoing: c.view.keepGoing})) {
			if err == nil {
				r.ID = idPrefix(path, paths) + r.ID
				err = cmp.Or(c.note(&r), write(r))
			}
			if err != nil || r.Live || c.view.look.terminal {
				if err := cmp.Or(err, out.Flush()); err != nil {
					return err
				}
			}
		}
	}
	err = cmp.Or(out.Flush(), saveReport(c.report, func(w io.Writer) error { return report.Conversations(w, c.reported) }))
	if err == nil && c.bad > 0 {
		return fmt.Errorf("bad rows that have an error record in place of a label: %d", c.bad)
	}
	return err
}

// checkPaths finds a missing file before the model has loaded.
func checkPaths(paths []string) error {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil && path != "-" {
			return err
		}
	}
	return nil
}

// note drops the text if asked, and keeps what the report and the exit status need.
func (c *classifyCommand) note(r *dataset.Result) error {
	for i := 0; i < len(r.Utterances) && c.view.noText; i++ {
		r.Utterances[i].Text = ""
	}
	if r.Err != nil {
		c.bad++
	} else if c.report != "" {
		return c.keep(r)
	}
	return nil
}

func (c *classifyCommand) keep(r *dataset.Result) error {
	if r.Start == 0 {
		c.places[r.ID], c.reported = len(c.reported), append(c.reported, erc.Result{Conversation: erc.Conversation{ID: r.ID}})
	}
	whole := &c.reported[c.places[r.ID]]
	whole.Conversation.Utterances, whole.Predictions = append(whole.Conversation.Utterances, r.Utterances...), append(whole.Predictions, r.Predictions...)
	c.turns += len(r.Utterances)
	return report.CheckSize(c.turns)
}
