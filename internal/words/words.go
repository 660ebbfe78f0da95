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
func All(text string) iter.Seq[string] { return split(Fold(text)) }

// Fold gives one spelling to texts that differ only in letter case or in their apostrophes.
func Fold(text string) string { return strings.Map(fold, norm.NFC.String(text)) }

func split(folded string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := folded; ; {
			if rest = strings.TrimLeftFunc(rest, isGap); rest == "" {
				return
			}
			n := tokenLength(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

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

func tokenLength(text string) int {
	first, end := utf8.DecodeRuneInString(text)
	word := joins(first)
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if r == '\'' {
			r, _ = utf8.DecodeRuneInString(text[end+1:])
		}
		if (!word || !joins(r)) && (r < utf8.RuneSelf || !unicode.IsMark(r)) {
			break
		}
		end += size
	}
	return end
}

// IsPunctuation reports whether a token is a punctuation mark.
func IsPunctuation(token string) bool {
	r, _ := utf8.DecodeRuneInString(token)
	return unicode.IsPunct(r)
}
