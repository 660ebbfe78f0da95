package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/report"
)

type classifyCommand struct {
	*input
	model      modelFlags
	output     outputFlags
	reportPath string

	reported reportedTurns
	badRows  int
}

func newClassifyCommand(console *console) *cobra.Command {
	c := &classifyCommand{}
	command := &cobra.Command{
		Use:   "classify [--model NAME|DIR] FILE...|-",
		Short: "Label each utterance of some conversations",
		Long: "Label each utterance of some conversations.\n" +
			"A transcript on standard input, with `Speaker: text` on each line, is answered as it arrives.",
		Example: "  erc classify chat.txt --report chat.html\n" +
			"  erc classify --output csv tickets.xlsx > labelled.csv\n" +
			"  tail -f chat.txt | erc classify --output jsonl -",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error { return c.run(command.Context(), paths) },
	}
	f := command.Flags()
	c.model.add(f)
	f.StringVar(&c.output.format, "output", "text", "text, jsonl or csv")
	f.StringVar(&c.reportPath, "report", "", "also write an HTML `file` with the transcript, charts and turning points")
	f.BoolVar(&c.output.explain, "explain", false, "show the n-grams, or the turns and training examples, behind each label")
	f.BoolVar(&c.output.noText, "no-text", false, "leave what was said out of the output and the report, and number a transcript's speakers")
	f.BoolVar(&c.output.keepGoing, "keep-going", false, "write an error record for a bad row, go on, and exit with 1")
	command.MarkFlagsMutuallyExclusive("explain", "no-text")
	c.input = newInput(console, f)
	return command
}

func (c *classifyCommand) run(ctx context.Context, paths []string) error {
	if err := c.output.check(); err != nil {
		return err
	}
	if err := checkPaths(paths); err != nil {
		return err
	}
	if err := checkReportPath(c.reportPath); err != nil {
		return err
	}
	// What a person types is a transcript, even if the first line names no speaker.
	if c.options.Format == "" && slices.Contains(paths, stdinPath) && isTerminal(os.Stdin) {
		c.options.Format = dataset.Transcript
	}

	var options []erc.Option
	if c.output.explain {
		options = append(options, erc.WithEvidence())
	}
	model, err := c.model.open(ctx, c.status, options...)
	if err != nil {
		return err
	}
	defer model.Close()

	if err := c.classify(ctx, model, paths); err != nil {
		c.saveLiveReport()
		return err
	}
	if err := saveReport(c.reportPath, c.reported.render); err != nil {
		return err
	}
	if c.badRows > 0 {
		return fmt.Errorf("bad rows that have an error record in place of a label: %d", c.badRows)
	}
	return nil
}

// classify labels the utterances of each path and prints the results. Output is buffered, unless
// the input is a live pipe or the output is a terminal.
func (c *classifyCommand) classify(ctx context.Context, model *erc.Model, paths []string) error {
	out := bufio.NewWriterSize(c.out, 64<<10)
	defer out.Flush() //nolint:errcheck // after an error, the labels before it are still written
	writer := c.output.newWriter(out, styleFor(c.out), model.Labels(), readsSeveralFiles(paths))
	interactive := isTerminal(c.out)
	options := dataset.StreamOptions{Window: max(1, model.Window()), KeepGoing: c.output.keepGoing}

	for _, path := range paths {
		var redactor redactor
		for result, err := range dataset.Classify(ctx, model, c.stream(path, options)) {
			if err != nil {
				return err
			}
			result.ID = idPrefix(path, paths) + result.ID
			if c.output.noText {
				result.Utterances = redactor.redact(result.Part)
			}
			if err := c.record(result); err != nil {
				return err
			}
			if err := writer.write(result); err != nil {
				return err
			}
			if result.Live || interactive {
				if err := out.Flush(); err != nil {
					return err
				}
			}
		}
	}
	return out.Flush()
}

// record counts a bad row, for the exit status, or keeps a good result if a report is wanted.
func (c *classifyCommand) record(r dataset.Result) error {
	if r.Err != nil {
		c.badRows++
	} else if c.reportPath != "" {
		return c.reported.add(r)
	}
	return nil
}

// saveLiveReport saves a report of the turns so far, after Ctrl-C or an error. It does so only if
// some came from a live pipe, which cannot be read again. Files can be, so a partial report of them
// never replaces an earlier one.
func (c *classifyCommand) saveLiveReport() {
	if !c.reported.live {
		return
	}
	if err := saveReport(c.reportPath, c.reported.render); err != nil {
		c.status.warn(err.Error())
		return
	}
	c.status.say("saved %s, with the turns so far", c.reportPath)
}

// checkPaths returns an error if an input path cannot be found, so that the user need not wait for
// the model to load to learn of it.
func checkPaths(paths []string) error {
	for _, path := range paths {
		if path == stdinPath {
			continue
		}
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

// readsSeveralFiles reports whether there are several paths, or one that is a folder.
func readsSeveralFiles(paths []string) bool {
	if len(paths) > 1 {
		return true
	}
	info, err := os.Stat(paths[0])
	return err == nil && info.IsDir()
}

// reportedTurns joins the parts of each conversation, for the report.
type reportedTurns struct {
	results []erc.Result
	index   map[string]int // into results, by the conversation's ID
	turns   int
	live    bool // some of the turns came from a live pipe
}

// add appends a part's turns and predictions to its conversation, or starts a new one. If that
// would make the report too large, it keeps nothing and returns an error.
func (t *reportedTurns) add(r dataset.Result) error {
	if err := report.CheckSize(t.turns + len(r.Utterances)); err != nil {
		return err
	}
	if t.index == nil {
		t.index = map[string]int{}
	}
	if _, seen := t.index[r.ID]; !seen || r.Start == 0 {
		t.index[r.ID] = len(t.results)
		t.results = append(t.results, erc.Result{Conversation: erc.Conversation{ID: r.ID}})
	}
	whole := &t.results[t.index[r.ID]]
	whole.Conversation.Utterances = append(whole.Conversation.Utterances, r.Utterances...)
	whole.Predictions = append(whole.Predictions, r.Predictions...)
	t.turns += len(r.Utterances)
	t.live = t.live || r.Live
	return nil
}

func (t *reportedTurns) render(w io.Writer) error { return report.Conversations(w, t.results) }
