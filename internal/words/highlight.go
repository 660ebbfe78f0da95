package words

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Highlight cuts text into pieces, of which every second one is covered by phrases. A
// phrase is tokens with spaces between, and <s> and </s> stand for the ends of the text.
func Highlight(text string, phrases []string) (pieces []string) {
	text = norm.NFC.String(text)
	tokens, spans := locate(text)
	covered := make([]bool, len(text))
	for _, phrase := range phrases {
		wanted := strings.Fields(phrase)
		for i := 0; len(wanted) > 0 && i+len(wanted) <= len(tokens); i++ {
			if slices.Equal(tokens[i:i+len(wanted)], wanted) {
				for at := spans[i][0]; at < spans[i+len(wanted)-1][1]; at++ {
					covered[at] = true
				}
			}
		}
	}
	from := 0
	for at, is := range covered {
		if is == (len(pieces)%2 == 0) {
			pieces, from = append(pieces, text[from:at]), at
		}
	}
	return append(pieces, text[from:])
}

// locate returns the tokens, from <s> to </s>, and where each starts and ends in text.
func locate(text string) (tokens []string, spans [][2]int) {
	var folded []byte
	var origins []int // of each folded byte
	for at, r := range text {
		if r = fold(r); r >= 0 {
			for folded = utf8.AppendRune(folded, r); len(origins) < len(folded); {
				origins = append(origins, at)
			}
		}
	}
	origins = append(origins, len(text))
	tokens, spans = []string{"<s>"}, [][2]int{{0, 0}}
	all, end := string(folded), 0
	for token := range split(all) {
		start := end + strings.Index(all[end:], token)
		end = start + len(token)
		tokens, spans = append(tokens, token), append(spans, [2]int{origins[start], origins[end]})
	}
	return append(tokens, "</s>"), append(spans, [2]int{len(text), len(text)})
}
