package dataset

import (
	"bufio"
	"bytes"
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

// A file is bytes on their way to a parser.
type file struct {
	Options
	name      string
	onDisk    bool   // name is a path
	prefix    string // of its conversations' ids
	raw       io.Reader
	keepGoing bool

	lines           *lines
	emit            func(*row) error
	header          []string // of a table
	textColumn      int
	speakersGuessed bool
	skipped         int // notices and attachments
	warned          []string
}

// A row is an utterance as a parser found it. The parser may reuse it, but not its cells.
type row struct {
	erc.Utterance
	conversation string
	alone        bool // it is all its conversation
	when         when
	line         int
	cells        []string
	err          error // with keepGoing, why it is no utterance
}

func (f *file) errorf(line int, format string, args ...any) error {
	return &ParseError{f.name, line, fmt.Errorf(format, args...)}
}

// warn says each thing once, though a file may be parsed twice.
func (f *file) warn(format string, args ...any) {
	if warning := f.errorf(0, format, args...).Error(); f.Warn != nil && !slices.Contains(f.warned, warning) {
		f.warned = append(f.warned, warning)
		f.Warn(warning)
	}
}

// open reads UTF-8, or what the options or a byte-order mark name.
func (f *file) open() error {
	if f.lines != nil {
		return nil
	}
	if f.Dates != "" && f.Dates != dayFirst && f.Dates != monthFirst {
		return fmt.Errorf("--dates is %q, and must be %s or %s", f.Dates, dayFirst, monthFirst)
	}
	var decoder transform.Transformer = transform.Nop
	if f.Encoding != "" {
		encoding, err := htmlindex.Get(f.Encoding)
		if err != nil {
			return fmt.Errorf("unknown encoding %q: use a name such as windows-1252, shift_jis or utf-16le", f.Encoding)
		} else if encoding != unicode.UTF8 {
			decoder = encoding.NewDecoder()
		}
	}
	buffered := bufio.NewReaderSize(f.raw, 64<<10)
	if first, _ := buffered.Peek(1); f.Format == "" && string(first) == "P" { // a live stream may have no more yet
		if magic, _ := buffered.Peek(4); bytes.Equal(magic, []byte("PK\x03\x04")) {
			f.Format = Workbook
		}
	}
	f.lines = newLines(f, buffered, transform.NewReader(buffered, unicode.BOMOverride(decoder)))
	return nil
}

// own says that p is from this file.
func (f *file) own(p Part) Part {
	p.ID, p.File, p.Columns, p.TextColumn = f.prefix+p.ID, f.name, f.header, f.textColumn
	p.SpeakersGuessed = f.speakersGuessed
	return p
}

// add passes a row on, trimmed, if it is within erc's limits.
func (f *file) add(r *row) error {
	r.Speaker, r.Text, r.Label = name(r.Speaker), strings.TrimSpace(r.Text), name(r.Label)
	if err := r.Check(); err != nil {
		return f.reject(r, err)
	}
	return f.emit(r)
}

// reject ends the parsing, unless the caller keeps going.
func (f *file) reject(r *row, cause error) error {
	err := &ParseError{f.name, r.line, cause}
	if !f.keepGoing {
		return err
	}
	return f.emit(&row{line: r.line, cells: r.cells, err: err})
}

// name gives one spelling to speakers, labels and ids that look the same.
func name(s string) string { return norm.NFC.String(strings.TrimSpace(s)) }
