package tokenizer

import (
	"strings"
	"unicode/utf8"
)

// wordPiece is BERT's model. It spells a word from the left, always in the longest piece that fits.
type wordPiece struct {
	vocabulary               // any of these can start a word
	continuations vocabulary // the pieces that go on with a word, without their prefix
	unknownID     int32
	longestWord   int // in characters
	longestPiece  int // in bytes
	highestID     int
}

func newWordPiece(s *modelSettings) (model, error) {
	unknownID, ok := s.Vocabulary.id(s.UnknownToken)
	if !ok {
		return nil, missingToken(s.UnknownToken)
	}
	m := &wordPiece{vocabulary: s.Vocabulary, continuations: vocabulary{}, unknownID: unknownID, longestWord: s.LongestWord}
	for token, id := range s.Vocabulary {
		m.longestPiece = max(m.longestPiece, len(token))
		m.highestID = max(m.highestID, id)
		if rest, ok := strings.CutPrefix(token, s.Prefix); ok {
			m.continuations[rest] = id
		}
	}
	return m, nil
}

func (m *wordPiece) unknown() int32              { return m.unknownID }
func (m *wordPiece) size() int                   { return m.highestID + 1 }
func (m *wordPiece) newWordEncoder() wordEncoder { return m.encodeWord }

// encodeWord appends the pieces of a word, or one unknown token if any part has no piece.
func (m *wordPiece) encodeWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > m.longestWord {
		return append(ids, m.unknownID)
	}
	first := len(ids)
	pieces := m.vocabulary
	for word != "" {
		id, length := m.longestPrefix(pieces, word)
		if length == 0 {
			return append(ids[:first], m.unknownID)
		}
		ids = append(ids, id)
		word = word[length:]
		pieces = m.continuations
	}
	return ids
}

// longestPrefix returns the id and the length in bytes of the longest piece that starts the word.
// The length is 0 if there is none.
func (m *wordPiece) longestPrefix(pieces vocabulary, word string) (int32, int) {
	for length := min(len(word), m.longestPiece); length > 0; length-- {
		if id, ok := pieces.id(word[:length]); ok {
			return id, length
		}
	}
	return 0, 0
}
