package dataset

// This file cuts JSON into values, and checks their syntax. objects.go gives them their meaning.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/erc/erc"
)

var jsonStart = regexp.MustCompile(`^(?:\{|\[\s*(?:[\[\]{"]|$))`)

func startsJSON(first string) bool { return jsonStart.MatchString(first) }

func isJSONLine(first string) bool {
	return strings.HasPrefix(first, "{") && strings.HasSuffix(first, "}")
}

// isCommentedJSON reports whether JSON starts under a comment or a code fence.
func isCommentedJSON(head []string) bool {
	if len(head) < 2 || !startsJSON(head[1]) {
		return false
	}
	for _, mark := range []string{"```", "//", "/*", "#"} {
		if strings.HasPrefix(head[0], mark) {
			return true
		}
	}
	return false
}

func parseJSONLines(f *file) error {
	objects := newObjectParser(f)
	count := 0
	for l := range f.lines.filled() {
		count++
		if err := objects.addLine(l, count); err != nil {
			return err
		}
	}
	return f.lines.err
}

func (p *objectParser) addLine(l line, ordinal int) error {
	if l.fault != nil {
		return p.reject(l.number, nil, l.fault)
	}
	if err := checkJSONLine(l.text); err != nil {
		return p.reject(l.number, nil, describeJSONError(err))
	}
	return p.addValue(gjson.Parse(l.text), l.number, ordinal, 0)
}

// checkJSONLine returns nil if text is exactly one JSON value, and otherwise what is wrong with it.
func checkJSONLine(text string) error {
	if json.Valid([]byte(text)) {
		return nil
	}
	var first json.RawMessage
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&first); err != nil {
		return err
	}
	return errors.New("more follows the value: keep one on each line")
}

// parseJSON reads a list, or objects that follow one another. It holds one element at a time.
func parseJSON(f *file) error {
	isList := strings.HasPrefix(f.lines.peek(1)[0], "[")
	source := &jsonSource{file: f}
	decoder := json.NewDecoder(source)
	if isList {
		if _, err := decoder.Token(); err != nil {
			return source.explain(err)
		}
	}
	objects := newObjectParser(f)
	for ordinal := 1; decoder.More(); ordinal++ {
		firstLine := source.lastLine
		source.valueBytes = 0
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return source.explain(err)
		}
		if err := objects.addValue(gjson.ParseBytes(value), firstLine, ordinal, 0); err != nil {
			return err
		}
	}
	if isList {
		if _, err := decoder.Token(); err != nil {
			return source.explain(err)
		}
	}
	_, err := decoder.Token()
	if err == nil {
		return source.explain(errors.New("more follows the end of the list"))
	}
	if !errors.Is(err, io.EOF) {
		return source.explain(err)
	}
	return nil
}

func describeJSONError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON is cut short")
	}
	return fmt.Errorf("bad JSON: %w", err)
}

// A jsonSource gives a json.Decoder one line at a time, so it knows which line the decoder has
// reached. It leaves out blank lines, which the decoder would search again after each read.
type jsonSource struct {
	file       *file
	lastLine   int
	unread     string // the rest of that line
	owesBreak  bool   // its \n is still to be given
	valueBytes int    // how much has been read of the current value
	err        error  // why the file cannot be read to its end
}

func (s *jsonSource) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	if !s.owesBreak {
		more, err := s.nextLine()
		if err != nil {
			s.err = err
			return 0, err
		}
		if !more {
			return 0, io.EOF
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	if n < len(p) {
		p[n] = '\n'
		n++
		s.owesBreak = false
	}
	return n, nil
}

// nextLine loads the next non-blank line for Read, and reports whether there was one. It fails on a
// bad line, or once the current value is too long.
func (s *jsonSource) nextLine() (more bool, err error) {
	f := s.file
	l, more := f.lines.nextFilled()
	switch {
	case !more:
		return false, f.lines.err
	case l.fault != nil:
		return false, f.errorAt(l.number, l.fault)
	case s.valueBytes > MaxLineBytes:
		return false, f.errorf(l.number, "%w: a JSON value is longer than %d bytes", erc.ErrTooLarge, MaxLineBytes)
	}
	s.lastLine = l.number
	s.unread = l.text
	s.owesBreak = true
	s.valueBytes += len(l.text) + 1
	return true, nil
}

// explain gives the cause and the line of a decoder's error.
func (s *jsonSource) explain(err error) error {
	if s.err != nil {
		return s.err
	}
	return s.file.errorAt(s.lastLine, describeJSONError(err))
}
