package dataset

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/erc/erc"
)

// MaxLineBytes is the longest line that a file may have. A longer one fails with
// [erc.ErrTooLarge].
const MaxLineBytes = 64 << 20

const readBufferBytes = 64 << 10

var errLineTooLong = fmt.Errorf("%w: a line is longer than %d bytes", erc.ErrTooLarge, MaxLineBytes)

// A lineSplitter ends a line at \n, \r\n or \r. Unlike a bufio.Scanner, it can go on after
// a line that is too long.
type lineSplitter struct {
	in     io.Reader
	buffer []byte
	unread string // the rest of the last read; lines are cut from it, which saves copying each
	err    error  // why there is no more to read

	afterCR    bool // the last line ended with \r, so a \n that follows belongs to it
	discarding bool // the rest of a line that was too long is still to come
}

// next returns a line without its ending, or errLineTooLong, io.EOF or the reader's error.
func (s *lineSplitter) next() (string, error) {
	var pieces []string // of a line that takes several reads
	size := 0
	for {
		piece, ended, err := s.nextPiece()
		if err != nil {
			if size > 0 && errors.Is(err, io.EOF) { // the last line has no ending
				return strings.Join(pieces, ""), nil
			}
			return "", err
		}
		if s.discarding {
			s.discarding = !ended
			continue
		}
		size += len(piece)
		if size > MaxLineBytes {
			s.discarding = !ended
			return "", errLineTooLong
		}
		if ended && pieces == nil {
			return piece, nil
		}
		pieces = append(pieces, piece)
		if ended {
			return strings.Join(pieces, ""), nil
		}
	}
}

// nextPiece returns the next text up to a line ending, or all that has arrived if there is no
// ending yet; ended says which. It reads more only when nothing is left.
func (s *lineSplitter) nextPiece() (piece string, ended bool, err error) {
	for s.unread == "" {
		if s.err != nil {
			return "", false, s.err
		}
		var n int
		n, s.err = s.in.Read(s.buffer)
		s.unread = string(s.buffer[:n])
	}
	text := s.unread
	if s.afterCR {
		text = strings.TrimPrefix(text, "\n")
	}
	end := lineEnd(text)
	if end < 0 {
		s.afterCR = false
		s.unread = ""
		return text, false, nil
	}
	s.afterCR = text[end] == '\r'
	s.unread = text[end+1:]
	return text[:end], true, nil
}

// lineEnd returns the index of the first \r or \n, or -1. It is several times as fast as
// strings.IndexAny.
func lineEnd(data string) int {
	const stride = 256 // so that a file with only \r is not searched to its end for each line
	for start := 0; start < len(data); start += stride {
		part := data[start:min(start+stride, len(data))]
		lf := strings.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return -1
}
