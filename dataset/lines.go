package dataset

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/erc/erc"
)

// MaxLineBytes is the longest line that a file may have. A longer one fails with
// [erc.ErrTooLarge].
const MaxLineBytes = 64 << 20

// lines are a file's, checked to be text, with \n at each end.
type lines struct {
	file    *file
	raw     io.Reader // for a format that is not text
	scanner *bufio.Scanner
	scanned int
	ahead   [][]byte // scanned to recognise the format, and yet to be given
	err     error

	number int    // of the last line given
	rest   []byte // of that line, for Read
	kept   []byte // all that Read has given since this was last emptied
}

func newLines(f *file, raw, text io.Reader) *lines {
	l := &lines{file: f, raw: raw, scanner: bufio.NewScanner(text)}
	l.scanner.Buffer(make([]byte, 64<<10), MaxLineBytes)
	l.scanner.Split(new(lineSplitter).split)
	return l
}

func (l *lines) scan() (line []byte, ok bool) {
	if l.err != nil {
		return nil, false
	}
	ok, line = l.scanner.Scan(), l.scanner.Bytes()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		l.err = l.file.errorf(l.scanned+1, "%w: a line is longer than %d bytes", erc.ErrTooLarge, MaxLineBytes)
	case err != nil:
		l.err = &ParseError{File: l.file.name, Err: err}
	case !ok:
	case bytes.IndexByte(line, 0) >= 0:
		l.err = l.file.errorf(l.scanned+1, "it has a NUL byte, so this is binary data, or UTF-16 with no byte-order mark, which needs --encoding utf-16le")
	case !utf8.Valid(line):
		l.err = l.file.errorf(l.scanned+1, "this is not UTF-8 text: save it as UTF-8, or name its --encoding, such as windows-1252")
	default:
		l.scanned++
		return line, true
	}
	return nil, false
}

// headerLines is how far down a header can be.
const headerLines = 20

func (l *lines) head() []string { return l.peek(headerLines) }

// peek returns up to n of the next lines that are not blank, trimmed, and leaves them to be read.
func (l *lines) peek(n int) (found []string) {
	for i := 0; len(found) < n; i++ {
		if i == len(l.ahead) {
			line, ok := l.scan()
			if !ok {
				break
			}
			l.ahead = append(l.ahead, bytes.Clone(line))
		}
		if line := bytes.TrimSpace(l.ahead[i]); len(line) > 0 {
			found = append(found, string(line))
		}
	}
	return found
}

func (l *lines) next() (line []byte, ok bool) {
	if ok = len(l.ahead) > 0; ok {
		line, l.ahead = l.ahead[0], l.ahead[1:]
	} else if line, ok = l.scan(); !ok {
		return nil, false
	}
	l.number++
	return line, true
}

// skip passes n lines that peek has returned.
func (l *lines) skip(n int) {
	for n > 0 {
		if line, _ := l.next(); len(bytes.TrimSpace(line)) > 0 {
			n--
		}
	}
}

// all yields each line, trimmed, with its number. The caller then checks err.
func (l *lines) all() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for line, ok := l.next(); ok && yield(l.number, strings.TrimSpace(string(line))); {
			line, ok = l.next()
		}
	}
}

// filled is all without the blank lines.
func (l *lines) filled() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for n, line := range l.all() {
			if line != "" && !yield(n, line) {
				return
			}
		}
	}
}

// Read never gives more than one line, so that number is where a decoder has got to.
func (l *lines) Read(p []byte) (int, error) {
	if len(l.rest) == 0 {
		line, ok := l.next()
		if ok && len(l.kept) > MaxLineBytes {
			ok, l.err = false, l.file.errorf(l.number, "%w: a record is longer than %d bytes; is a quote left open?", erc.ErrTooLarge, MaxLineBytes)
		}
		if !ok {
			return 0, cmp.Or(l.err, io.EOF)
		}
		l.kept = append(append(l.kept, line...), '\n')
		l.rest = l.kept[len(l.kept)-len(line)-1:]
	}
	n := copy(p, l.rest)
	l.rest = l.rest[n:]
	return n, nil
}

// A lineSplitter ends a line at \n, \r\n or \r. It remembers how far it has looked, or
// a long line that arrives in small pieces would take quadratic time.
type lineSplitter struct{ searched int }

func (s *lineSplitter) split(data []byte, atEOF bool) (int, []byte, error) {
	i := lineEnd(data[s.searched:])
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

// lineEnd is bytes.IndexAny for \r and \n, but several times as fast.
func lineEnd(data []byte) int {
	const stride = 256 // so that a file with only \r is not searched to its end for each line
	for start := 0; start < len(data); start += stride {
		part := data[start:min(start+stride, len(data))]
		i := bytes.IndexByte(part, '\n')
		if i >= 0 {
			part = part[:i]
		}
		if j := bytes.IndexByte(part, '\r'); j >= 0 {
			return start + j
		} else if i >= 0 {
			return start + i
		}
	}
	return -1
}
