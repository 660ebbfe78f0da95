package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

var contractions = []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}

type class int

const (
	space class = iota
	letter
	number
	other
)

func classOf(r rune) class {
	switch {
	case unicode.IsLetter(r):
		return letter
	case unicode.IsSpace(r):
		return space
	case unicode.IsNumber(r):
		return number
	default:
		return other
	}
}

// splitLikeGPT2 is the ByteLevel pre-tokenizer. A word keeps the space before it.
func splitLikeGPT2(text string, onWord func(string)) {
	for text != "" {
		n := wordLength(text)
		onWord(text[:n])
		text = text[n:]
	}
}

// wordLength returns the bytes in the first match of GPT-2's pattern, whose
// lookahead package regexp lacks:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func wordLength(text string) int {
	if text[0] == '\'' {
		for _, c := range contractions {
			if strings.HasPrefix(text, c) {
				return len(c)
			}
		}
	}
	start := 0
	if text[0] == ' ' && len(text) > 1 {
		start = 1
	}
	first, _ := utf8.DecodeRuneInString(text[start:])
	kind := classOf(first)
	run := strings.IndexFunc(text[start:], func(r rune) bool { return classOf(r) != kind })
	if run < 0 {
		return len(text)
	}
	end := start + run
	_, lastLength := utf8.DecodeLastRuneInString(text[:end])
	if kind == space && lastLength < end {
		return end - lastLength // the last space may belong to the next word
	}
	return end
}
