package dataset

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"
)

// headLines is how many lines, apart from blank ones, decide a file's format. A table's
// header must be among them.
const headLines = 20

var (
	errNUL = fixable(errors.New("it has a NUL byte, so this is binary data, or UTF-16 with no byte-order mark"),
		OptionEncoding, "utf-16le")
	errNotUTF8 = fixable(errors.New("this is not UTF-8 text"), OptionEncoding, "windows-1252", "")
)

// A line is one of a file's, without its ending.
type line struct {
	number int    // from 1
	text   string // always valid UTF-8; what could not be read is U+FFFD
	fault  error  // why the line cannot be used: bad bytes, or its length
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// A lineReader gives a file's lines, and can look ahead to recognise the format.
type lineReader struct {
	file     *file
	splitter lineSplitter
	scanned  int   // how many lines the splitter has given
	number   int   // of the last line that next returned
	err      error // why reading stopped before the end of the file

	// Lines that peek has read wait here for next. There may be millions of blank ones, so
	// those are kept as text, with a \n after each.
	ahead       []line
	blanksAhead bytes.Buffer
}

func newLineReader(f *file, text io.Reader) *lineReader {
	return &lineReader{file: f, splitter: lineSplitter{in: text, buffer: make([]byte, readBufferBytes)}}
}

// scan reads a new line from the file. A line that is too long or has bad bytes is still
// returned, with its fault. The result is false at the end of the file, or if reading failed.
func (r *lineReader) scan() (line, bool) {
	const replacement = "\uFFFD"
	text, err := r.splitter.next()
	l := line{number: r.scanned + 1, text: text}
	switch {
	case errors.Is(err, errLineTooLong):
		l.text = replacement
		l.fault = err
	case errors.Is(err, io.EOF):
		return line{}, false
	case err != nil:
		r.err = r.file.errorAt(0, err)
		return line{}, false
	}
	if strings.IndexByte(text, 0) >= 0 {
		// A NUL is valid UTF-8. As an invalid byte, it is replaced along with any others.
		withoutNULs := strings.ReplaceAll(text, "\x00", "\xff")
		l.text = strings.ToValidUTF8(withoutNULs, replacement)
		l.fault = errNUL
	} else if !utf8.ValidString(text) {
		l.text = strings.ToValidUTF8(text, replacement)
		l.fault = errNotUTF8
	}
	r.scanned++
	return l, true
}

// next returns the next line, blank or not, starting with any that peek has read. It returns false
// at the end of the file, or if reading failed, which sets r.err.
func (r *lineReader) next() (line, bool) {
	switch {
	case len(r.ahead) > 0 && r.ahead[0].number == r.number+1:
		l := r.ahead[0]
		r.ahead[0] = line{} // so that a long line can be freed
		r.ahead = r.ahead[1:]
		r.number++
		return l, true
	case r.blanksAhead.Len() > 0:
		text, _ := r.blanksAhead.ReadString('\n') // each has its \n
		r.number++
		return line{number: r.number, text: strings.TrimSuffix(text, "\n")}, true
	}
	l, ok := r.scan()
	if ok {
		r.number++
	}
	return l, ok
}

// nextFilled is next for a line that is not blank.
func (r *lineReader) nextFilled() (line, bool) {
	for {
		l, ok := r.next()
		if !ok || !l.blank() {
			return l, ok
		}
	}
}

// filled yields each line that is not blank, trimmed. The caller then checks err.
func (r *lineReader) filled() iter.Seq[line] {
	return func(yield func(line) bool) {
		for {
			l, ok := r.nextFilled()
			if !ok {
				return
			}
			l.text = strings.TrimSpace(l.text)
			if !yield(l) {
				return
			}
		}
	}
}

// skip passes over n lines that are not blank.
func (r *lineReader) skip(n int) {
	for range n {
		r.nextFilled()
	}
}

// peek returns up to n of the next lines that are not blank, trimmed, and leaves them to be
// read. It stops before a line whose fault will end the parsing.
func (r *lineReader) peek(n int) []string {
	var texts []string
	for i := range n {
		if i == len(r.ahead) && !r.readAhead() {
			break
		}
		if r.ahead[i].fault != nil && !r.file.keepGoing {
			break
		}
		texts = append(texts, strings.TrimSpace(r.ahead[i].text))
	}
	return texts
}

// readAhead reads up to the next non-blank line, queues it and the blank ones before it for next,
// and reports whether there was one.
func (r *lineReader) readAhead() bool {
	for {
		l, ok := r.scan()
		if !ok {
			return false
		}
		if !l.blank() {
			r.ahead = append(r.ahead, l)
			return true
		}
		r.blanksAhead.WriteString(l.text)
		r.blanksAhead.WriteByte('\n')
	}
}

func (r *lineReader) head() []string { return r.peek(headLines) }

// headError returns the first fault that peek has met, if any.
func (r *lineReader) headError() error {
	for _, l := range r.ahead {
		if l.fault != nil {
			return r.file.errorAt(l.number, l.fault)
		}
	}
	return r.err
}
