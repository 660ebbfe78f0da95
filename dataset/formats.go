package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Format is a layout of file.
type Format string

// The formats.
const (
	Table       Format = "table"       // CSV or TSV, with a header; MELD and EmoryNLP are such
	Workbook    Format = "xlsx"        // a table in a sheet
	JSONLines   Format = "jsonl"       // an object for each utterance, or for each conversation
	JSON        Format = "json"        // one such object, or a list of them or of lists
	Subtitles   Format = "subtitles"   // WebVTT or SRT
	Transcript  Format = "transcript"  // Speaker: text, with or without times; WhatsApp's exports are such
	DailyDialog Format = "dailydialog" // dialogues_*.txt, with its labels in a file beside it
	Switchboard Format = "switchboard" // a conversation in a file, with speaker|text|tag on each line
)

// A textFormat is recognised by a file's first lines that are not blank. There is at least one.
type textFormat struct {
	format  Format
	matches func(f *file, head []string) bool
	parse   func(f *file) error
}

// byFirstLine adapts a test of the first line for use as textFormat.matches.
func byFirstLine(matches func(first string) bool) func(*file, []string) bool {
	return func(_ *file, head []string) bool { return matches(head[0]) }
}

// textFormats are tried in this order.
var textFormats = []textFormat{
	{format: Subtitles, matches: isSubtitles, parse: parseSubtitles},
	{format: JSONLines, matches: byFirstLine(isJSONLine), parse: parseJSONLines},
	{format: JSON, matches: byFirstLine(startsJSON), parse: parseJSON},
	{format: DailyDialog, matches: byFirstLine(isDailyDialog), parse: parseDailyDialog},
	{format: Table, matches: isTable, parse: parseTable},
	{format: Transcript, matches: isTranscript, parse: parseTranscript},
	{format: Switchboard, matches: byFirstLine(isSwitchboard), parse: parseSwitchboard},
}

// Formats lists every format, in alphabetical order.
func Formats() []Format {
	formats := []Format{Workbook}
	for _, t := range textFormats {
		formats = append(formats, t.format)
	}
	slices.Sort(formats)
	return formats
}

var errNoFormat = errors.New("its format is not recognised")

// parse passes each of the file's rows to emit, in the file's order.
func (f *file) parse(emit func(*row) error) error {
	f.emit = emit
	f.skipped = 0
	if err := f.open(); err != nil {
		return err
	}
	parse := parseText
	if f.Format == Workbook {
		parse = parseWorkbook
	}
	if err := parse(f); err != nil {
		return err
	}
	f.warnOfSkipped()
	return nil
}

func (f *file) warnOfSkipped() {
	if f.skipped > 0 {
		f.warn("skipped notices and attachments: %d", f.skipped)
	}
}

// parseText parses a text file in the format that the caller chose, or else the first that matches.
func parseText(f *file) error {
	head := f.lines.head()
	if len(head) == 0 {
		if err := f.lines.headError(); err != nil {
			return err
		}
		return f.errorf(0, "the file is empty")
	}
	for _, t := range textFormats {
		if t.format == f.Format || (f.Format == "" && t.matches(f, head)) {
			f.Format = t.format
			return t.parse(f)
		}
	}
	if f.Format != "" {
		return fmt.Errorf("unknown format %q: use one of %q", f.Format, Formats())
	}
	return parseUnrecognised(f, head)
}

// parseUnrecognised handles a file that matched no format. It reads a lone line that is not from a
// file on disk as one message, and otherwise returns the likeliest reason why nothing matched.
func parseUnrecognised(f *file, head []string) error {
	if err := f.lines.headError(); err != nil {
		return err
	}
	switch {
	case len(head) == 1 && !f.onDisk: // one message, from nobody
		return parseTranscript(f)
	case isCommentedJSON(head):
		return f.errorf(0, "it starts with a comment or a code fence, which JSON cannot have: remove that")
	case slices.ContainsFunc(head, hasTooManySeparators):
		return f.errorAt(0, errTooManyColumns)
	case strings.ContainsAny(head[0], separators) && f.Columns.Text != "":
		return parseTable(f) // which says that the named column is missing
	}
	return f.errorAt(0, &OptionError{
		Err:   fmt.Errorf("%w: a table needs a header with a column called text, and a transcript needs lines like `Ana: Hello`", errNoFormat),
		Fixes: []Fix{{Option: OptionTextColumn}, {Option: OptionFormat, Value: string(Transcript)}},
	})
}
