package tokenizer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// bertNormaliser is what BERT does to text before it splits it.
type bertNormaliser struct {
	Clean        bool  `json:"clean_text"` // drops control characters, and makes all white space plain
	SplitChinese bool  `json:"handle_chinese_chars"`
	Lower        bool  `json:"lowercase"`
	StripAccents *bool `json:"strip_accents"` // as Lower, if nil
}

func (n bertNormaliser) normalise(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		switch {
		case n.Clean && isControl(r):
		case n.Clean && unicode.IsSpace(r):
			b.WriteByte(' ')
		case n.SplitChinese && unicode.Is(chinese, r):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(r)
		}
	}
	text = b.String()
	if n.stripsAccents() {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if n.Lower {
		text = lowercase(text)
	}
	return text
}

func (n bertNormaliser) stripsAccents() bool {
	if n.StripAccents == nil {
		return n.Lower
	}
	return *n.StripAccents
}

// splitLikeBERT cuts at white space, and makes each punctuation mark a word.
func splitLikeBERT(text string, onWord func(string)) {
	for field := range strings.FieldsSeq(text) {
		for field != "" {
			end := strings.IndexFunc(field, isPunctuation)
			if end < 0 {
				end = len(field)
			} else if end == 0 {
				_, end = utf8.DecodeRuneInString(field)
			}
			onWord(field[:end])
			field = field[end:]
		}
	}
}

// Hugging Face's tokenizers has the categories of Unicode 8, a few of which have changed since.
var (
	categorised = rangetable.Assigned("8.0.0")
	formerly    = map[rune]*unicode.RangeTable{
		0x166D: unicode.P, 0x1734: unicode.Mn, 0x1885: unicode.Lo, 0x1886: unicode.Lo, 0xA9BD: unicode.Mc, 0x111C9: unicode.P,
	}
)

// inCategory reports whether r is in any of the categories, as Unicode 8 defines them. It is always
// false for ASCII.
func inCategory(r rune, categories ...*unicode.RangeTable) bool {
	if r < utf8.RuneSelf {
		return false
	}
	if former, changed := formerly[r]; changed {
		return slices.Contains(categories, former)
	}
	return unicode.In(r, categories...) && unicode.Is(categorised, r)
}

// isControl reports whether BERT's cleaning drops r: a control, format or private-use character, or
// U+FFFD. Tabs, line feeds and carriage returns count as white space instead.
func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || inCategory(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// isPunctuation reports whether BERT takes r for punctuation, which includes ASCII symbols such as
// $.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return inCategory(r, unicode.P)
}

func dropAccent(r rune) rune {
	if inCategory(r, unicode.Mn) {
		return -1
	}
	return r
}

var chinese = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}
