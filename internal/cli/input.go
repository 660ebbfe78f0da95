package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// An input reads the corpora that a command names.
type input struct {
	*console
	format string
	live   func(erc.Utterance) error // if set, it gets a transcript on standard input turn by turn
}

func (c *console) input(command *cobra.Command) *input {
	in := &input{console: c}
	command.Flags().StringVar(&in.format, "format", "", fmt.Sprintf("one of %s (default by content)", dataset.Formats()))
	return in
}

// read takes files, folders and "-". From a folder with several splits it reads the one given.
func (in *input) read(split dataset.Split, paths ...string) ([]erc.Conversation, error) {
	o := dataset.Options{Format: dataset.Format(in.format), Split: split, Warn: in.status.warn}
	if o.Format != "" && !slices.Contains(dataset.Formats(), o.Format) {
		return nil, usagef("unknown format %q: use one of %s", o.Format, dataset.Formats())
	}
	var all []erc.Conversation
	for _, path := range paths {
		conversations, err := in.readOne(path, o)
		if err != nil {
			return nil, err
		}
		for _, c := range conversations {
			if len(paths) > 1 {
				c.ID = path + ":" + c.ID
			}
			all = append(all, c)
		}
	}
	return all, nil
}

func (in *input) readOne(path string, o dataset.Options) ([]erc.Conversation, error) {
	if path == "-" && in.live != nil {
		return dataset.Follow(in.in, "standard input", o, in.live)
	} else if path == "-" {
		return dataset.Decode(in.in, "standard input", o)
	}
	if hasSplit(path, o.Split) {
		in.status.say("reading the %s split of %s", o.Split, path)
	}
	return dataset.Read(path, o)
}

// hasSplit reports whether path is a folder with this split among others.
func hasSplit(path string, split dataset.Split) bool {
	splits, _ := dataset.Splits(path) // reading reports any error
	return len(splits) > 1 && slices.Contains(splits, split)
}
