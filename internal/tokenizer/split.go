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
	if _, last := utf8.DecodeLastRuneInString(text[:end]); kind == space && last < end {
		return end - last // the last space may belong to the next word
	}
	return end
}
