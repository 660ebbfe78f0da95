// Package words splits text for the models that count words.
package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// All yields the tokens of text, in lower case. A word is letters, digits and the
// apostrophes between them, all written '. Each punctuation mark and emoji is a
// token, and so is each character of a script that is written without spaces.
func All(text string) iter.Seq[string] {
	folded := Fold(text)
	return func(yield func(string) bool) {
		for token := range spans(folded) {
			if !yield(folded[token.start:token.end]) {
				return
			}
		}
	}
}

// Fold gives one spelling to texts that differ only in letter case or in their apostrophes.
func Fold(text string) string { return strings.Map(fold, norm.NFC.String(text)) }

// A span is a range of bytes in a text.
type span struct{ start, end int }

// spans yields where each token of a folded text is.
func spans(folded string) iter.Seq[span] {
	return func(yield func(span) bool) {
		end := 0
		for {
			rest := strings.TrimLeftFunc(folded[end:], isGap)
			if rest == "" {
				return
			}
			start := len(folded) - len(rest)
			end = start + tokenLength(rest)
			if !yield(span{start: start, end: end}) {
				return
			}
		}
	}
}

// fold returns -1 for a character that is dropped.
func fold(r rune) rune {
	switch r {
	case '’', '‘', 'ʼ', '`', '´':
		return '\''
	case '\uFE0E', '\uFE0F', '\u00AD': // emoji styles and the soft hyphen
		return -1
	}
	return unicode.ToLower(r)
}

func isGap(r rune) bool {
	return r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf))
}

// unspaced has the scripts that are written without spaces.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// joins reports whether r forms words with its neighbours.
func joins(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z' || '0' <= r && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsNumber(r)) && !unicode.In(r, unspaced...)
}

// tokenLength returns the bytes in the token that text starts with.
func tokenLength(text string) int {
	first, end := utf8.DecodeRuneInString(text)
	isWord := joins(first)
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if r == '\'' { // it belongs to the token if what follows it does
			r, _ = utf8.DecodeRuneInString(text[end+1:])
		}
		continuesWord := isWord && joins(r)
		if !continuesWord && !isMark(r) {
			break
		}
		end += size
	}
	return end
}

// isMark reports whether r is an accent or the like, which stays with the character before it.
func isMark(r rune) bool { return r >= utf8.RuneSelf && unicode.IsMark(r) }

// IsPunctuation reports whether a token is a punctuation mark.
func IsPunctuation(token string) bool {
	r, _ := utf8.DecodeRuneInString(token)
	return unicode.IsPunct(r)
}
