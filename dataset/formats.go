package dataset

import (
	"cmp"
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

// A reader recognises one format by a file's first lines, and parses it.
type reader struct {
	format  Format
	matches func(f *file, first string) bool
	parse   func(f *file) error
}

func byFirstLine(matches func(string) bool) func(*file, string) bool {
	return func(_ *file, first string) bool { return matches(first) }
}

// readers are in the order in which they are asked.
var readers = []reader{
	{Subtitles, isSubtitles, parseSubtitles},
	{JSONLines, byFirstLine(isJSONLine), parseJSONLines},
	{JSON, byFirstLine(startsJSON), parseJSON},
	{DailyDialog, byFirstLine(isDailyDialog), parseDailyDialog},
	{Table, isTable, parseTable},
	{Transcript, isTranscript, parseTranscript},
	{Switchboard, byFirstLine(isSwitchboard), parseSwitchboard},
}

// Formats lists them all.
func Formats() []Format {
	formats := []Format{Workbook}
	for _, r := range readers {
		formats = append(formats, r.format)
	}
	return slices.Sorted(slices.Values(formats))
}

var errNoFormat = errors.New("its format is not recognised")

// parse passes each of the file's rows to emit, in the file's order.
func (f *file) parse(emit func(*row) error) error {
	f.emit, f.skipped = emit, 0
	err := f.open()
	if err == nil && f.Format == Workbook {
		err = parseWorkbook(f)
	} else if err == nil {
		err = f.parseText()
	}
	if err == nil {
		f.warnOfSkipped()
	}
	return err
}

func (f *file) warnOfSkipped() {
	if f.skipped > 0 {
		f.warn("skipped notices and attachments: %d", f.skipped)
	}
}

func (f *file) parseText() error {
	head := f.lines.head()
	if len(head) == 0 {
		return cmp.Or(f.lines.err, f.errorf(0, "the file is empty"))
	}
	for _, r := range readers {
		if r.format == f.Format || f.Format == "" && r.matches(f, head[0]) {
			f.Format = r.format
			return r.parse(f)
		}
	}
	switch {
	case f.Format != "":
		return fmt.Errorf("unknown format %q: use one of %q", f.Format, Formats())
	case f.lines.err != nil:
		return f.lines.err
	case len(head) == 1 && !f.onDisk: // one message, from nobody
		return parseTranscript(f)
	case slices.ContainsFunc([]string{"```", "//", "/*", "#"}, func(mark string) bool { return strings.HasPrefix(head[0], mark) }) && startsJSON(head[min(1, len(head)-1)]):
		return f.errorf(0, "it starts with a comment or a code fence, which JSON cannot have: remove that")
	case strings.ContainsAny(head[0], separators) && f.Columns.Text != "":
		return parseTable(f)
	}
	return f.errorf(0, "%w: a table needs a header with a column called text, or --text-column; "+
		"a transcript needs lines like `Ana: Hello`, or --format transcript", errNoFormat)
}
