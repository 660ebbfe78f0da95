package compact

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/runenames"
)

var straight = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`)

// spell writes out what an uncased vocabulary would lose: an emoji becomes its name in
// brackets, and a word in capitals gets a ^ before it. Saved models depend on it.
func spell(text string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(straight.Replace(norm.NFKC.String(text))) {
		if b.WriteByte(' '); shouted(word) {
			b.WriteString("^ ")
		}
		var last rune
		for _, r := range word {
			switch {
			case r < 0x2000 || !unicode.In(r, unicode.So, unicode.Sk, unicode.Cf, unicode.Variation_Selector):
				b.WriteRune(r)
			case r == last || !unicode.Is(unicode.So, r): // a repeat, a skin tone or a joiner
				continue
			default:
				b.WriteString(" [" + strings.ToLower(runenames.Name(r)) + "] ")
			}
			last = r
		}
	}
	return b.String()
}

func shouted(word string) bool {
	return !strings.ContainsFunc(word, unicode.IsLower) && strings.IndexFunc(word, unicode.IsUpper) < strings.LastIndexFunc(word, unicode.IsUpper)
}

const (
	windowTokens = 126 // that the encoder reads together, beside its two special ones
	maxWindows   = 32  // of one utterance
)

// windows cuts ids into nearly equal parts of at most size. Past maxWindows of those, it
// keeps that many, spread evenly from the first to the last.
func windows(ids []int32, size int) [][]int32 {
	all := max(1, (len(ids)+size-1)/size)
	kept := make([][]int32, min(all, maxWindows))
	for i := range kept {
		w := i * (all - 1) / max(1, len(kept)-1)
		kept[i] = append(kept[i], ids[w*len(ids)/all:(w+1)*len(ids)/all]...)
	}
	return kept
}
