package words

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Highlight cuts text into pieces, of which every second one is covered by phrases. A
// phrase is tokens with spaces between, and <s> and </s> stand for the ends of the text.
func Highlight(text string, phrases []string) []string {
	text = norm.NFC.String(text)
	tokens, places := locate(text)
	covered := make([]bool, len(text)) // by byte
	for _, phrase := range phrases {
		wanted := strings.Fields(phrase)
		if len(wanted) == 0 {
			continue
		}
		for first := 0; first+len(wanted) <= len(tokens); first++ {
			last := first + len(wanted) - 1
			if !slices.Equal(tokens[first:last+1], wanted) {
				continue
			}
			for at := places[first].start; at < places[last].end; at++ {
				covered[at] = true
			}
		}
	}
	return cutAtChanges(text, covered)
}

// cutAtChanges cuts text wherever covered changes. The first piece is never covered, so it may be empty.
func cutAtChanges(text string, covered []bool) []string {
	var pieces []string
	start := 0
	inside := false
	for at := range covered {
		if covered[at] != inside {
			pieces = append(pieces, text[start:at])
			start = at
			inside = covered[at]
		}
	}
	return append(pieces, text[start:])
}

// locate returns the tokens, from <s> to </s>, and where each is in text.
func locate(text string) (tokens []string, places []span) {
	var folded []byte
	var origins []int // where each folded byte came from
	for at, r := range text {
		r = fold(r)
		if r < 0 {
			continue
		}
		folded = utf8.AppendRune(folded, r)
		for len(origins) < len(folded) {
			origins = append(origins, at)
		}
	}
	origins = append(origins, len(text))

	tokens = append(tokens, "<s>")
	places = append(places, span{start: 0, end: 0})
	for token := range spans(string(folded)) {
		tokens = append(tokens, string(folded[token.start:token.end]))
		places = append(places, span{start: origins[token.start], end: origins[token.end]})
	}
	tokens = append(tokens, "</s>")
	places = append(places, span{start: len(text), end: len(text)})
	return tokens, places
}
