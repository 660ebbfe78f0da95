package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/erc/erc"
)

// MaxLineBytes is the longest line that a file may have. A longer one fails with
// [erc.ErrTooLarge].
const MaxLineBytes = 64 << 20

// A file is text on its way to a parser.
type file struct {
	Options
	name   string
	onDisk bool   // name is a path
	text   string // valid UTF-8, each line ending in \n
}

func (f *file) errorf(line int, format string, args ...any) error {
	return &ParseError{f.name, line, fmt.Errorf(format, args...)}
}

func (f *file) warn(warning error) {
	if f.Warn != nil {
		f.Warn(warning.Error())
	}
}

func (f *file) load(r io.Reader) error {
	var text strings.Builder
	err := f.scan(r, func(_ int, line []byte) error {
		text.Write(line)
		return text.WriteByte('\n')
	})
	f.text = text.String()
	return err
}

// scan reads UTF-8, or whatever a byte-order mark names.
func (f *file) scan(r io.Reader, each func(n int, line []byte) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxLineBytes)
	lines.Split(new(lineSplitter).split)
	n := 1
	for ; lines.Scan(); n++ {
		if line := lines.Bytes(); !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return f.errorf(n, "this is not UTF-8 text: save the file as UTF-8")
		}
		if err := each(n, lines.Bytes()); err != nil {
			return err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return f.errorf(n, "%w: a line is longer than %d bytes", erc.ErrTooLarge, MaxLineBytes)
	} else if err != nil {
		return &ParseError{File: f.name, Err: err}
	}
	return nil
}

// A lineSplitter ends a line at \n, \r\n or \r. It remembers how far it has looked, or
// a long line that arrives in small pieces would take quadratic time.
type lineSplitter struct{ searched int }

func (s *lineSplitter) split(data []byte, atEOF bool) (int, []byte, error) {
	i := bytes.IndexAny(data[s.searched:], "\r\n")
	end := s.searched + i
	switch {
	case i < 0 && atEOF && len(data) > 0:
		s.searched = 0
		return len(data), data, nil
	case i < 0:
		s.searched = len(data)
	case data[end] == '\r' && end+1 == len(data) && !atEOF:
		s.searched = end // a \n may follow
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		s.searched = 0
		return end + 2, data[:end], nil
	default:
		s.searched = 0
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}

// lines yields each line that is not blank, trimmed, with its number.
func (f *file) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		n := 0
		for line := range strings.Lines(f.text) {
			n++
			if line = strings.TrimSpace(line); line != "" && !yield(n, line) {
				return
			}
		}
	}
}

func startsWith(prefix string) func(string) bool {
	return func(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), prefix) }
}
