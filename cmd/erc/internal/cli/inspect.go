package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

type inspectCommand struct {
	*input
	asJSON bool
}

func newInspectCommand(console *console) *cobra.Command {
	c := &inspectCommand{}
	command := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Count the conversations, utterances and labels of a corpus",
		Args:  cobra.MinimumNArgs(1),
		RunE:  func(_ *cobra.Command, paths []string) error { return c.run(paths) },
	}
	f := command.Flags()
	c.input = newInput(console, f)
	f.BoolVar(&c.asJSON, "json", false, "print JSON")
	return command
}

func (c *inspectCommand) run(paths []string) error {
	conversations, err := c.read(dataset.All, paths...)
	if err != nil {
		return err
	}
	counts := countCorpus(conversations)
	if c.asJSON {
		return c.printJSON(counts)
	}
	return counts.print(c.out)
}

type corpusCounts struct {
	Conversations int            `json:"conversations"`
	Utterances    int            `json:"utterances"`
	Labelled      int            `json:"labelled"`
	Labels        map[string]int `json:"labels"`
}

func countCorpus(conversations []erc.Conversation) corpusCounts {
	counts := corpusCounts{Conversations: len(conversations), Labels: erc.CountLabels(conversations)}
	for _, c := range conversations {
		counts.Utterances += len(c.Utterances)
	}
	for _, n := range counts.Labels {
		counts.Labelled += n
	}
	return counts
}

func (c corpusCounts) print(out io.Writer) error {
	table := newTable(out)
	fmt.Fprintf(table, "conversations\t%7d\n", c.Conversations)
	fmt.Fprintf(table, "utterances\t%7d\n", c.Utterances)
	fmt.Fprintf(table, "labelled\t%7d\n", c.Labelled)

	// The commonest label comes first, and equals are in alphabetical order.
	labels := slices.Sorted(maps.Keys(c.Labels))
	slices.SortStableFunc(labels, func(a, b string) int { return cmp.Compare(c.Labels[b], c.Labels[a]) })
	for _, label := range labels {
		count := c.Labels[label]
		percent := 100 * float64(count) / float64(c.Labelled)
		fmt.Fprintf(table, "  %s\t%7d\t%5.1f%%\n", printable(label), count, percent)
	}
	return table.Flush()
}
