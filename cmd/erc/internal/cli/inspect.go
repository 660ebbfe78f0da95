package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

type contents struct {
	Conversations int            `json:"conversations"`
	Utterances    int            `json:"utterances"`
	Labelled      int            `json:"labelled"`
	Labels        map[string]int `json:"labels"`
}

func (c *console) inspect() *cobra.Command {
	command := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Count the conversations, utterances and labels of a corpus",
		Args:  cobra.MinimumNArgs(1),
	}
	in := c.input(command)
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(_ *cobra.Command, paths []string) error {
		conversations, err := in.read(dataset.All, paths...)
		if err != nil {
			return err
		}
		found := contents{Conversations: len(conversations), Labels: erc.CountLabels(conversations)}
		for _, c := range conversations {
			found.Utterances += len(c.Utterances)
		}
		for _, n := range found.Labels {
			found.Labelled += n
		}
		if *asJSON {
			return c.printJSON(found)
		}
		w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
		fmt.Fprintf(w, "conversations\t%7d\nutterances\t%7d\nlabelled\t%7d\n", found.Conversations, found.Utterances, found.Labelled)
		commonest := func(a, b string) int { return cmp.Or(found.Labels[b]-found.Labels[a], strings.Compare(a, b)) }
		for _, label := range slices.SortedFunc(maps.Keys(found.Labels), commonest) {
			n := found.Labels[label]
			fmt.Fprintf(w, "  %s\t%7d\t%5.1f%%\n", plain(label), n, 100*float64(n)/float64(found.Labelled))
		}
		return w.Flush()
	}
	return command
}
