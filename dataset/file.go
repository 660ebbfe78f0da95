package dataset

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/erc/erc"
)

// A file is one input, and what its parser has learnt about it.
type file struct {
	Options
	name      string
	onDisk    bool   // name is a path
	idPrefix  string // goes before the id of each conversation
	source    io.Reader
	keepGoing bool // a bad row is passed on with its error, and parsing continues

	// These are set by open. They read the same bytes, so a parser uses only one.
	binary io.Reader
	lines  *lineReader

	emit            func(*row) error // takes each row that the parser finds
	header          []string         // if the file is a table
	textColumn      int
	speakersGuessed bool
	skipped         int // how many notices and attachments were left out
	warned          []string
}

// A row is an utterance as a parser found it. The parser may reuse it, but not its cells.
type row struct {
	erc.Utterance
	conversation string
	single       bool // it is a text by itself
	key          sortKey
	line         int
	cells        []string
	err          error // why the row is bad; only with keepGoing
}

// errorAt wraps cause in a [ParseError] for this file and line. Line 0 stands for the whole file.
func (f *file) errorAt(line int, cause error) error {
	return &ParseError{File: f.name, Line: line, Err: cause}
}

func (f *file) errorf(line int, format string, args ...any) error {
	return f.errorAt(line, fmt.Errorf(format, args...))
}

// warn passes a warning to Options.Warn, if that is set. It drops repeats, since a file may be
// parsed twice.
func (f *file) warn(format string, args ...any) {
	if f.Warn == nil {
		return
	}
	warning := f.name + ": " + fmt.Sprintf(format, args...)
	if slices.Contains(f.warned, warning) {
		return
	}
	f.warned = append(f.warned, warning)
	f.Warn(warning)
}

// open prepares to read the source from its start.
func (f *file) open() error {
	if f.Dates != "" && f.Dates != datesDayFirst && f.Dates != datesMonthFirst {
		return fixable(fmt.Errorf("unknown order of dates %q", f.Dates), OptionDates, datesDayFirst, datesMonthFirst)
	}
	decoder, err := textDecoder(f.Encoding)
	if err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(f.source, readBufferBytes)
	if f.Format == "" && startsZip(buffered) {
		f.Format = Workbook
	}
	f.binary = buffered
	f.lines = newLineReader(f, transform.NewReader(buffered, unicode.BOMOverride(decoder)))
	return nil
}

// textDecoder returns a transformer from the named encoding to UTF-8. For UTF-8 itself, or no name,
// it changes nothing, since a decoder would hide bad bytes by replacing them.
func textDecoder(name string) (transform.Transformer, error) {
	if name == "" {
		return transform.Nop, nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q: use a name such as windows-1252, shift_jis or utf-16le", name)
	}
	if encoding == unicode.UTF8 {
		return transform.Nop, nil
	}
	return encoding.NewDecoder(), nil
}

// startsZip reports whether r starts as a zip file does, without consuming anything. It peeks one
// byte further at a time, since a live stream may have no more yet.
func startsZip(r *bufio.Reader) bool {
	const magic = "PK\x03\x04"
	for n := 1; n <= len(magic); n++ {
		start, _ := r.Peek(n) // the parser meets any error again
		if string(start) != magic[:n] {
			return false
		}
	}
	return true
}

// describe returns p with the details of its file filled in.
func (f *file) describe(p Part) Part {
	p.ID = f.idPrefix + p.ID
	p.File = f.name
	p.Columns = f.header
	p.TextColumn = f.textColumn
	p.SpeakersGuessed = f.speakersGuessed
	return p
}

// addRow tidies a row's speaker, text and label, and emits it. It rejects a row that is beyond
// erc's limits.
func (f *file) addRow(r *row) error {
	r.Speaker = normaliseName(r.Speaker)
	r.Text = strings.TrimSpace(r.Text)
	r.Label = normaliseName(r.Label)
	if err := r.Check(); err != nil {
		return f.reject(r.line, r.cells, err)
	}
	return f.emit(r)
}

// reject returns the error for a bad row, which ends the parsing. With keepGoing, it emits a row
// that carries the error instead.
func (f *file) reject(line int, cells []string, cause error) error {
	err := f.errorAt(line, cause)
	if !f.keepGoing {
		return err
	}
	return f.emit(&row{line: line, cells: cells, err: err})
}

// normaliseName trims a speaker, label or id and puts it in Unicode's NFC form, so that names which
// look the same compare equal.
func normaliseName(s string) string { return norm.NFC.String(strings.TrimSpace(s)) }
