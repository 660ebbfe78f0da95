package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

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
	in         *bufio.Reader
	err        error // why there is no more to read
	afterCR    bool  // the last line ended with \r, so a \n that follows belongs to it
	discarding bool  // the rest of a line that was too long is still to come
}

// next returns a line without its ending, or errLineTooLong, io.EOF or the reader's error.
func (s *lineSplitter) next() (string, error) {
	var pieces [][]byte // of a line that is longer than the buffer
	size := 0
	for {
		piece, ended, err := s.nextPiece()
		if errors.Is(err, io.EOF) && size > 0 {
			return string(bytes.Join(pieces, nil)), nil
		}
		if err != nil {
			return "", err
		}
		if s.discarding {
			s.discarding = !ended
			continue
		}
		size += len(piece)
		switch {
		case size > MaxLineBytes:
			s.discarding = !ended
			return "", errLineTooLong
		case !ended:
			pieces = append(pieces, bytes.Clone(piece))
		case pieces == nil:
			return string(piece), nil
		default:
			return string(bytes.Join(append(pieces, piece), nil)), nil
		}
	}
}

// nextPiece returns the bytes that have arrived, up to the end of a line if that is among
// them. They are valid until the next call.
func (s *lineSplitter) nextPiece() (piece []byte, ended bool, err error) {
	if s.err != nil {
		return nil, false, s.err
	}
	if _, err := s.in.Peek(1); err != nil {
		s.err = err
		return nil, false, err
	}
	// Peek and Discard cannot fail on bytes that are in the buffer.
	piece, _ = s.in.Peek(s.in.Buffered())
	if s.afterCR && piece[0] == '\n' {
		piece = piece[1:]
		_, _ = s.in.Discard(1)
	}
	end := lineEnd(piece)
	if end < 0 {
		s.afterCR = false
		_, _ = s.in.Discard(len(piece))
		return piece, false, nil
	}
	s.afterCR = piece[end] == '\r'
	_, _ = s.in.Discard(end + 1)
	return piece[:end], true, nil
}

// lineEnd is bytes.IndexAny for \r and \n, but several times as fast.
func lineEnd(data []byte) int {
	const stride = 256 // so that a file with only \r is not searched to its end for each line
	for start := 0; start < len(data); start += stride {
		part := data[start:min(start+stride, len(data))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return -1
}
