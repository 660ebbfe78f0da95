package cli

import (
	"fmt"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/dataset"
)

// An input reads the files that a command names.
type input struct {
	*console
	options dataset.Options
}

const standardInput = "standard input"

func (c *console) input(command *cobra.Command) *input {
	in := &input{c, dataset.Options{Warn: c.status.warn}}
	f, o := command.Flags(), &in.options
	f.Var(formatFlag{&o.Format}, "format", fmt.Sprintf("one of %s (default by content)", dataset.Formats()))
	f.StringVar(&o.Encoding, "encoding", "", "such as windows-1252, for a file that is not UTF-8")
	f.StringVar(&o.Sheet, "sheet", "", "of an xlsx file in which several have a text column")
	f.StringVar(&o.Dates, "dates", "", "dmy or mdy, if dates could be either")
	column := func(v *string, role string) {
		f.StringVar(v, role+"-column", "", "the `name` of a table's "+role+" column, or of that key in JSON; none for no such")
	}
	column(&o.Columns.Text, "text")
	column(&o.Columns.Speaker, "speaker")
	column(&o.Columns.Label, "label")
	column(&o.Columns.Conversation, "conversation")
	column(&o.Columns.ID, "id")
	column(&o.Columns.Time, "time")
	return in
}

type formatFlag struct{ *dataset.Format }

func (formatFlag) Type() string     { return "string" }
func (f formatFlag) String() string { return string(*f.Format) }

// Set also takes the names by which people know their files.
func (f formatFlag) Set(name string) error {
	*f.Format = dataset.Format(name)
	for format, names := range map[dataset.Format][]string{
		dataset.Table: {"csv", "tsv", "meld", "emorynlp"}, dataset.Subtitles: {"vtt", "srt"}, dataset.Transcript: {"whatsapp"},
	} {
		if slices.Contains(names, name) {
			*f.Format = format
		}
	}
	if !slices.Contains(dataset.Formats(), *f.Format) {
		return fmt.Errorf("use one of %s", dataset.Formats())
	}
	return nil
}

// idPrefix keeps the ids of several files apart.
func idPrefix(path string, paths []string) string {
	if len(paths) > 1 {
		return path + ":"
	}
	return ""
}

// read takes files, folders, projects and "-". From a folder with several splits it reads the one given.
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

func (in *input) readOne(path string, split dataset.Split) ([]erc.Conversation, error) {
	o := in.options
	if o.Split = split; path == "-" {
		return dataset.Decode(in.in, standardInput, o)
	}
	if project.Is(path) {
		return project.Read(path)
	}
	if hasSplit(path, split) {
		in.status.say("reading the %s split of %s", split, path)
	}
	return dataset.Read(path, o)
}

// stream is read for one path of any size.
func (in *input) stream(path string, o dataset.StreamOptions) iter.Seq2[dataset.Part, error] {
	o.Options = in.options
	if o.Split = dataset.All; path == "-" {
		return dataset.StreamReader(in.in, standardInput, o)
	}
	if project.Is(path) {
		return streamProject(path)
	}
	return dataset.Stream(path, o)
}

func streamProject(path string) iter.Seq2[dataset.Part, error] {
	return func(yield func(dataset.Part, error) bool) {
		conversations, err := project.Read(path)
		if err != nil {
			yield(dataset.Part{}, err)
			return
		}
		row := 0
		for _, c := range conversations {
			p := dataset.Part{Conversation: c, File: path}
			for range c.Utterances {
				p.Rows, row = append(p.Rows, dataset.Row{Index: row}), row+1
			}
			if !yield(p, nil) {
				return
			}
		}
	}
}

// hasSplit reports whether path is a folder with this split among others.
func hasSplit(path string, split dataset.Split) bool {
	splits, _ := dataset.Splits(path) // reading reports any error
	return len(splits) > 1 && slices.Contains(splits, split)
}
