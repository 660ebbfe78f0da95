package tokenizer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// cleaning is what BERT does to text before it splits it.
type cleaning struct {
	DropControls bool  `json:"clean_text"`
	SplitChinese bool  `json:"handle_chinese_chars"`
	Lower        bool  `json:"lowercase"`
	StripAccents *bool `json:"strip_accents"` // as Lower, if nil
}

type pieces struct {
	Unknown string `json:"unk_token"`
	Prefix  string `json:"continuing_subword_prefix"`
	Longest int    `json:"max_input_chars_per_word"`
}

// wordPiece is BERT's tokenizer.
type wordPiece struct {
	cleaning
	first, later vocabulary // pieces that start a word and, without their prefix, those that go on
	unknown      int32
	longest      int // word, in characters
	widest       int // piece, in bytes
}

func newWordPiece(v vocabulary, c cleaning, p pieces) (*Tokenizer, error) {
	if c.StripAccents == nil {
		c.StripAccents = &c.Lower
	}
	var missing error
	t := &wordPiece{cleaning: c, first: v, later: vocabulary{}, unknown: v.id(p.Unknown, &missing), longest: p.Longest}
	for token, id := range v {
		t.widest = max(t.widest, len(token))
		if rest, ok := strings.CutPrefix(token, p.Prefix); ok {
			t.later[rest] = id
		}
	}
	start, end := v.id("[CLS]", &missing), v.id("[SEP]", &missing)
	return &Tokenizer{Start: start, End: end, Size: v.size(), encode: t.encode}, missing
}

func (t *wordPiece) encode(text string) []int32 {
	ids := make([]int32, 0, len(text)/3+1)
	for field := range strings.FieldsSeq(t.clean(text)) {
		for field != "" {
			end := strings.IndexFunc(field, isPunctuation)
			if end < 0 {
				end = len(field)
			} else if end == 0 {
				_, end = utf8.DecodeRuneInString(field)
			}
			ids, field = t.split(ids, field[:end]), field[end:]
		}
	}
	return ids
}

func (t *wordPiece) clean(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case t.DropControls && isControl(r):
		case t.SplitChinese && unicode.Is(chinese, r):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(r)
		}
	}
	if text = b.String(); *t.StripAccents {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if t.Lower {
		text = strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) // the one letter that becomes two
	}
	return text
}

// split appends the longest pieces that spell a word, or one unknown token.
func (t *wordPiece) split(ids []int32, word string) []int32 {
	whole := len(ids)
	if utf8.RuneCountInString(word) > t.longest {
		return append(ids, t.unknown)
	}
	for known, end := t.first, min(len(word), t.widest); word != ""; {
		if id, ok := known[word[:end]]; ok {
			ids, word, known = append(ids, int32(id)), word[end:], t.later
			end = min(len(word), t.widest)
		} else if end--; end == 0 {
			return append(ids[:whole], t.unknown)
		}
	}
	return ids
}

// Hugging Face's tokenizers has the categories of Unicode 8, a few of which have changed since.
var (
	categorised = rangetable.Assigned("8.0.0")
	formerly    = map[rune]*unicode.RangeTable{
		0x166D: unicode.P, 0x1734: unicode.Mn, 0x1885: unicode.Lo, 0x1886: unicode.Lo, 0xA9BD: unicode.Mc, 0x111C9: unicode.P,
	}
)

func in(r rune, categories ...*unicode.RangeTable) bool {
	if r < utf8.RuneSelf {
		return false
	}
	if former, changed := formerly[r]; changed {
		return slices.Contains(categories, former)
	}
	return unicode.In(r, categories...) && unicode.Is(categorised, r)
}

func isControl(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0x7f || r == utf8.RuneError || in(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func isPunctuation(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)) || in(r, unicode.P)
}

func dropAccent(r rune) rune {
	if in(r, unicode.Mn) {
		return -1
	}
	return r
}

var chinese = &unicode.RangeTable{
	R16: []unicode.Range16{{0x3400, 0x4DBF, 1}, {0x4E00, 0x9FFF, 1}, {0xF900, 0xFAFF, 1}},
	R32: []unicode.Range32{{0x20000, 0x2A6DF, 1}, {0x2A700, 0x2B81F, 1}, {0x2B920, 0x2CEAF, 1}, {0x2F800, 0x2FA1F, 1}},
}
