// Package dataset reads conversations from plain transcripts, the files of public
// corpora, and erc's own JSON Lines.
package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/erc/erc"
)

// A Format is a layout of file.
type Format string

// The formats.
const (
	JSONLines   Format = "jsonl"       // an object for each utterance, or for each conversation
	JSON        Format = "json"        // a list of lists of utterances, as for IEMOCAP and DailyDialog
	MELD        Format = "meld"        // CSV
	EmoryNLP    Format = "emorynlp"    // CSV
	DailyDialog Format = "dailydialog" // dialogues_*.txt, with its labels in a file beside it
	Switchboard Format = "switchboard" // a conversation in a file, with speaker|text|tag on each line
	Transcript  Format = "transcript"  // a conversation in a file, with Speaker: text on each line
)

// A reader recognises and parses one format.
type reader struct {
	format  Format
	matches func(text string) bool
	parse   func(f *file) ([]erc.Conversation, error)
}

var readers = []reader{
	{JSONLines, startsWith("{"), parseJSONLines},
	{JSON, startsWith("["), parseJSON},
	{MELD, meld.matches, meld.parse},
	{EmoryNLP, emoryNLP.matches, emoryNLP.parse},
	{DailyDialog, isDailyDialog, parseDailyDialog},
	{Transcript, isTranscript, parseTranscript},
	{Switchboard, isSwitchboard, parseSwitchboard},
}

// Formats lists them all.
func Formats() []Format {
	var formats []Format
	for _, r := range readers {
		formats = append(formats, r.format)
	}
	return formats
}

var errNoFormat = errors.New("its format is none of")

// Options adjust reading. The zero value suits most files.
type Options struct {
	Format Format       // recognised from the content if empty
	Split  Split        // which files of a folder to read, if it has several splits
	Warn   func(string) // told of what was skipped; optional
}

// A ParseError says where a file is malformed. It does not quote an utterance.
type ParseError struct {
	File string
	Line int // from 1, or 0 for the whole file
	Err  error
}

func (e *ParseError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *ParseError) Unwrap() error { return e.Err }

// Read reads a file, or the corpus files in a folder. From a folder of several files,
// a conversation's ID starts with the name of its file.
func Read(path string, o Options) ([]erc.Conversation, error) {
	paths, err := corpusFiles(path, o.Split)
	if err != nil {
		return nil, err
	}
	var all []erc.Conversation
	for _, p := range paths {
		conversations, err := readFile(p, o)
		// A corpus's folder often has notes and lists in .txt files too.
		if errors.Is(err, errNoFormat) && p != path && strings.EqualFold(filepath.Ext(p), ".txt") {
			(&file{Options: o}).warn(fmt.Errorf("%s: skipped, since it is not a corpus file", p))
			continue
		} else if err != nil {
			return nil, err
		}
		for _, c := range conversations {
			if len(paths) > 1 {
				c.ID = filepath.Base(p) + ":" + c.ID
			}
			all = append(all, c)
		}
	}
	if all == nil {
		return nil, fmt.Errorf("%s has no corpus file (.jsonl, .json, .csv or .txt)", path)
	}
	unifyLabels(all)
	return all, nil
}

func readFile(path string, o Options) ([]erc.Conversation, error) {
	r, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return decode(r, &file{name: path, onDisk: true, Options: o})
}

// Decode is [Read] for a stream. The name is used in errors.
func Decode(r io.Reader, name string, o Options) ([]erc.Conversation, error) {
	conversations, err := decode(r, &file{name: name, Options: o})
	unifyLabels(conversations)
	return conversations, err
}

func decode(r io.Reader, f *file) ([]erc.Conversation, error) {
	if err := f.load(r); err != nil {
		return nil, err
	}
	return f.parse()
}

// recognise returns the format that the options name, or that text has, if any.
func (f *file) recognise(text string) Format {
	for i := 0; i < len(readers) && f.Format == ""; i++ {
		if readers[i].matches(text) {
			return readers[i].format
		}
	}
	return f.Format
}

func (f *file) parse() ([]erc.Conversation, error) {
	if strings.TrimSpace(f.text) == "" {
		return nil, f.errorf(0, "the file is empty")
	}
	i := slices.Index(Formats(), f.recognise(f.text))
	if i < 0 && f.Format != "" {
		return nil, fmt.Errorf("unknown format %q: use one of %q", f.Format, Formats())
	} else if i < 0 {
		for _, t := range []table{meld, emoryNLP} {
			if h, missing := t.findHeader(f.text); len(missing) == 1 {
				return nil, f.errorf(h.line, "the header has no column %q", missing[0])
			}
		}
		return nil, f.errorf(0, "%w %q; the simplest has lines like `Ana: Hello`, and --format transcript also takes lines with no name", errNoFormat, Formats())
	}
	conversations, err := readers[i].parse(f)
	if err != nil {
		return nil, err
	}
	conversations = slices.DeleteFunc(conversations, func(c erc.Conversation) bool { return len(c.Utterances) == 0 })
	if len(conversations) == 0 {
		return nil, &ParseError{File: f.name, Err: errors.New("the file has no utterance")}
	}
	return conversations, nil
}

// add appends the utterance at a line to c, trimmed, if both stay within erc's limits.
func (f *file) add(c *erc.Conversation, line int, u erc.Utterance) error {
	u.Speaker, u.Text, u.Label = name(u.Speaker), strings.TrimSpace(u.Text), name(u.Label)
	err := u.Check()
	if c.Utterances = append(c.Utterances, u); len(c.Utterances) > erc.MaxTurns {
		err = c.Check()
	}
	if err != nil {
		return &ParseError{f.name, line, err}
	}
	return nil
}

// name gives one spelling to speakers, labels and ids that look the same.
func name(s string) string { return norm.NFC.String(strings.TrimSpace(s)) }

// A grouping collects conversations by ID, in the order in which they first appear.
type grouping struct {
	list  []erc.Conversation
	index map[string]int
}

// find returns a pointer that is good until the next call.
func (g *grouping) find(id string) *erc.Conversation {
	i, ok := g.index[id]
	if !ok {
		if i = len(g.list); i == 0 {
			g.index = map[string]int{}
		}
		g.index[id], g.list = i, append(g.list, erc.Conversation{ID: id})
	}
	return &g.list[i]
}

// unifyLabels gives labels that differ only in letter case their commonest spelling.
func unifyLabels(conversations []erc.Conversation) {
	counts, usual := erc.CountLabels(conversations), map[string]string{}
	for label, n := range counts {
		key := strings.ToLower(label)
		if rival := usual[key]; n > counts[rival] || n == counts[rival] && label > rival {
			usual[key] = label
		}
	}
	if len(usual) == len(counts) {
		return
	}
	for _, c := range conversations {
		for i, u := range c.Utterances {
			c.Utterances[i].Label = usual[strings.ToLower(u.Label)]
		}
	}
}
