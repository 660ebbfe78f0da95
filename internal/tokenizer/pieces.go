package tokenizer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// A piece is a token of Unigram. Its id is its place in the list.
type piece struct {
	text  []byte
	score float64 // the logarithm of its probability
}

// listStart cannot match inside a string, where the quotes would be escaped.
var listStart = regexp.MustCompile(`"vocab"\s*:\s*\[`)

// cutPieces takes Unigram's vocabulary, a list of [text, score], out of tokenizer.json,
// and returns the rest of the file. A file with another kind of vocabulary comes back whole.
//
// The list is nearly all of the file. Package json would take several times as long
// over it, which a command would pay at every start.
func cutPieces(data []byte) (pieces []piece, rest []byte, err error) {
	key := listStart.FindIndex(data)
	if key == nil {
		return nil, data, nil
	}
	s := scanner{rest: data[key[1]:]}
	pieces = make([]piece, 0, bytes.Count(s.rest, []byte("],"))+1)
	for !s.accept(']') {
		separated := len(pieces) == 0 || s.accept(',')
		next, ok := s.piece()
		if !separated || !ok {
			return nil, nil, fmt.Errorf("entry %d of the vocabulary is not a text and a score", len(pieces))
		}
		pieces = append(pieces, next)
	}
	return pieces, slices.Concat(data[:key[0]], []byte(`"vocab":null`), s.rest), nil
}

// A scanner reads JSON from the front of rest. Its methods report whether they found
// what they read.
type scanner struct{ rest []byte }

func (s *scanner) skipSpace() {
	n := 0
	for n < len(s.rest) && (s.rest[n] == ' ' || s.rest[n] == '\n' || s.rest[n] == '\r' || s.rest[n] == '\t') {
		n++
	}
	s.rest = s.rest[n:]
}

// accept skips white space, and then consumes c if it comes next.
func (s *scanner) accept(c byte) bool {
	s.skipSpace()
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) piece() (piece, bool) {
	if !s.accept('[') {
		return piece{}, false
	}
	text, ok := s.text()
	if !ok || !s.accept(',') {
		return piece{}, false
	}
	score, ok := s.number()
	if !ok || !s.accept(']') {
		return piece{}, false
	}
	return piece{text: text, score: score}, true
}

// text reads a JSON string and returns its contents. They share the input's memory unless the
// string has escapes.
func (s *scanner) text() ([]byte, bool) {
	s.skipSpace()
	if len(s.rest) == 0 || s.rest[0] != '"' {
		return nil, false
	}
	escaped := false
	for i := 1; i < len(s.rest); i++ {
		switch s.rest[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			quoted := s.rest[:i+1]
			s.rest = s.rest[i+1:]
			if !escaped {
				return quoted[1:i], true
			}
			var text string
			err := json.Unmarshal(quoted, &text)
			return []byte(text), err == nil
		}
	}
	return nil, false
}

// number reads a JSON number, rounding as Hugging Face's JSON reader does: the digits become a
// float, which is then scaled by a power of ten. That can miss the nearest float by one bit, and
// the bit decides between spellings such as "oo o" and "o oo".
func (s *scanner) number() (float64, bool) {
	sign := 1.0
	if s.accept('-') {
		sign = -1
	}
	var digits uint64
	exponent, n := 0, 0
	inFraction := false
	for ; n < len(s.rest); n++ {
		c := s.rest[n]
		if c == '.' && n > 0 && !inFraction {
			inFraction = true
			continue
		}
		if c < '0' || c > '9' {
			break
		}
		fits := digits <= (math.MaxUint64-uint64(c-'0'))/10
		if fits {
			digits = digits*10 + uint64(c-'0')
		}
		if fits && inFraction {
			exponent--
		} else if !fits && !inFraction {
			exponent++
		}
	}
	s.rest = s.rest[n:]
	written, ok := s.exponent()
	if n == 0 || !ok {
		return 0, false
	}
	exponent += written
	if exponent < 0 {
		return sign * float64(digits) / math.Pow10(-exponent), true
	}
	return sign * float64(digits) * math.Pow10(exponent), true
}

// exponent reads the end of a number such as 1e-5, and is 0 for a number without one.
func (s *scanner) exponent() (int, bool) {
	if !s.accept('e') && !s.accept('E') {
		return 0, true
	}
	after := bytes.TrimLeft(s.rest, "+-0123456789")
	exponent, err := strconv.Atoi(string(s.rest[:len(s.rest)-len(after)]))
	s.rest = after
	return exponent, err == nil
}
