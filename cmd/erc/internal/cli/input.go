package cli

import (
	"fmt"
	"iter"
	"slices"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
)

const (
	stdinPath = "-"
	stdinName = "standard input" // in errors
)

// An input reads the paths that a command is given: files, folders, tagging projects and
// standard input.
type input struct {
	*console
	options dataset.Options
}

// newInput returns an input, and adds to f the flags that say how it reads.
func newInput(console *console, f *pflag.FlagSet) *input {
	in := &input{console: console}
	o := &in.options
	o.Warn = console.status.warn
	f.Var(formatFlag{format: &o.Format}, "format", fmt.Sprintf("one of %s (default by content)", dataset.Formats()))
	f.StringVar(&o.Encoding, "encoding", "", "such as windows-1252, for a file that is not UTF-8")
	f.StringVar(&o.Sheet, "sheet", "", "of an xlsx file in which several have a text column")
	f.StringVar(&o.Dates, "dates", "", "dmy or mdy, if dates could be either")
	addColumnFlag(f, &o.Columns.Text, "text")
	addColumnFlag(f, &o.Columns.Speaker, "speaker")
	addColumnFlag(f, &o.Columns.Label, "label")
	addColumnFlag(f, &o.Columns.Conversation, "conversation")
	addColumnFlag(f, &o.Columns.ID, "id")
	addColumnFlag(f, &o.Columns.Time, "time")
	return in
}

func addColumnFlag(f *pflag.FlagSet, column *string, role string) {
	usage := "the `name` of a table's " + role + " column, or of that key in JSON; none if it has none"
	f.StringVar(column, role+"-column", "", usage)
}

// formatAliases are the names by which people know their files.
var formatAliases = map[string]dataset.Format{
	"csv":      dataset.Table,
	"tsv":      dataset.Table,
	"meld":     dataset.Table,
	"emorynlp": dataset.Table,
	"vtt":      dataset.Subtitles,
	"srt":      dataset.Subtitles,
	"whatsapp": dataset.Transcript,
}

// formatFlag is the pflag.Value of --format.
type formatFlag struct{ format *dataset.Format }

func (formatFlag) Type() string { return "string" }

func (f formatFlag) String() string { return string(*f.format) }

func (f formatFlag) Set(name string) error {
	format, ok := formatAliases[name]
	if !ok {
		format = dataset.Format(name)
	}
	if !slices.Contains(dataset.Formats(), format) {
		return fmt.Errorf("use one of %s", dataset.Formats())
	}
	*f.format = format
	return nil
}

// idPrefix returns the prefix for the IDs of a path's conversations, which keeps equal IDs from
// different paths apart. It is "" if there is only one path.
func idPrefix(path string, paths []string) string {
	if len(paths) > 1 {
		return path + ":"
	}
	return ""
}

// read returns all the paths' conversations. From a folder with several splits, it reads
// only the given split.
func (in *input) read(split dataset.Split, paths ...string) ([]erc.Conversation, error) {
	var all []erc.Conversation
	for _, path := range paths {
		conversations, err := in.readOne(path, split)
		if err != nil {
			return nil, err
		}
		for i := range conversations {
			conversations[i].ID = idPrefix(path, paths) + conversations[i].ID
		}
		all = append(all, conversations...)
	}
	if len(paths) > 1 {
		dataset.UnifyLabels(all)
	}
	return all, nil
}

// readOne returns the conversations of one path: standard input, a tagging project, a file or a
// folder.
func (in *input) readOne(path string, split dataset.Split) ([]erc.Conversation, error) {
	options := in.options
	options.Split = split
	if path == stdinPath {
		return dataset.Decode(in.in, stdinName, options)
	}
	if project.Is(path) {
		return project.Read(path)
	}
	if hasSplit(path, split) {
		in.status.say("reading the %s split of %s", split, path)
	}
	return dataset.Read(path, options)
}

// stream reads all of one path a part at a time, so that it can be of any size.
func (in *input) stream(path string, options dataset.StreamOptions) iter.Seq2[dataset.Part, error] {
	options.Options = in.options
	options.Split = dataset.All
	if path == stdinPath {
		return dataset.StreamReader(in.in, stdinName, options)
	}
	if project.Is(path) {
		return streamProject(path)
	}
	return dataset.Stream(path, options)
}

// streamProject reads a whole tagging project and yields each conversation as one part. Its
// utterances are numbered as if they were the rows of one file.
func streamProject(path string) iter.Seq2[dataset.Part, error] {
	return func(yield func(dataset.Part, error) bool) {
		conversations, err := project.Read(path)
		if err != nil {
			yield(dataset.Part{}, err)
			return
		}
		row := 0
		for _, c := range conversations {
			part := dataset.Part{Conversation: c, File: path}
			for range c.Utterances {
				part.Rows = append(part.Rows, dataset.Row{Index: row})
				row++
			}
			if !yield(part, nil) {
				return
			}
		}
	}
}

// hasSplit reports whether path is a folder that has this split among others.
func hasSplit(path string, split dataset.Split) bool {
	splits, _ := dataset.Splits(path) // reading the path reports any error
	return len(splits) > 1 && slices.Contains(splits, split)
}
