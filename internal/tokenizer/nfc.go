package tokenizer

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// Package norm differs from Hugging Face's NFC in two ways. It knows characters
// newer than Unicode 9, and it breaks up a run of over 30 combining marks, as "glitch"
// text has. This file therefore applies Unicode's algorithm itself, on norm's tables.

var unicode9 = rangetable.Assigned("9.0.0")

// A decomposed is a character that has no canonical decomposition.
type decomposed struct {
	char  rune
	class uint8 // its combining class; 0 for a starter, such as a letter
}

// decompose returns the characters of a text in NFD.
func decompose(text string) []decomposed {
	chars := make([]decomposed, 0, utf8.RuneCountInString(text))
	for i, char := range text {
		if char < utf8.RuneSelf || !unicode.Is(unicode9, char) {
			chars = append(chars, decomposed{char: char})
			continue
		}
		parts := norm.NFD.String(text[i : i+utf8.RuneLen(char)])
		for j, part := range parts {
			chars = append(chars, decomposed{char: part, class: norm.NFD.PropertiesString(parts[j:]).CCC()})
		}
	}
	for start := 0; start < len(chars); {
		end := start
		for end < len(chars) && chars[end].class != 0 {
			end++
		}
		slices.SortStableFunc(chars[start:end], func(a, b decomposed) int { return int(a.class) - int(b.class) })
		start = end + 1
	}
	return chars
}

// composeNFC returns a text in NFC.
func composeNFC(text string) string {
	if norm.NFC.QuickSpanString(text) == len(text) {
		return text
	}
	var out []rune
	starter := -1   // the place in out of the last starter
	lastClass := -1 // of the last mark after it; -1 if there is none
	for _, next := range decompose(text) {
		blocked := lastClass >= int(next.class)
		if starter >= 0 && !blocked {
			if composite, ok := composePair(out[starter], next.char); ok {
				out[starter] = composite
				continue
			}
		}
		if next.class == 0 {
			starter = len(out)
			lastClass = -1
		} else {
			lastClass = int(next.class)
		}
		out = append(out, next.char)
	}
	return string(out)
}

const firstCombining = 0x300 // no lower character composes with the one before it

// composePair returns the single character that NFC makes of first and second, if Unicode 9 has
// one.
func composePair(first, second rune) (rune, bool) {
	if second < firstCombining || !unicode.Is(unicode9, first) || !unicode.Is(unicode9, second) {
		return 0, false
	}
	both := string([]rune{first, second})
	composed := norm.NFC.String(both)
	composite, length := utf8.DecodeRuneInString(composed)
	// norm looks a pair up by the low 16 bits of each, so its answer needs checking.
	return composite, length == len(composed) && norm.NFD.String(composed) == norm.NFD.String(both)
}
