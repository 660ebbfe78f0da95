package normalise

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/kyokomi/emoji/v2"
	"golang.org/x/text/unicode/runenames"
)

const shoutMark = "^ "

// spell replaces each emoji with its name, and puts shoutMark before each word in capitals. It is
// the spelling of version 1.
func spell(text string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(text) {
		b.WriteByte(' ')
		if inCapitals(word) {
			b.WriteString(shoutMark)
		}
		var last rune
		for _, r := range word {
			switch {
			case !partOfEmoji(r):
				b.WriteRune(r)
			case r == last || !unicode.Is(unicode.So, r): // a repeat, a skin tone or a joiner
				continue
			default:
				writeName(&b, r)
			}
			last = r
		}
	}
	return b.String()
}

// respell names emoji, shortens repeated characters, and lower-cases shouted words, with one
// shoutMark before each run of them. It is the spelling of version 2. Shouting is lower-cased
// because a cased vocabulary breaks capitals into meaningless pieces.
func respell(text string) string {
	var b speller
	shouting := false
	for word := range strings.FieldsSeq(text) {
		b.WriteByte(' ')
		shouted := inCapitals(word) && !strings.ContainsFunc(word, digitOrUncased)
		if shouted && !shouting {
			b.WriteString(shoutMark)
		}
		if shouted {
			word = strings.ToLower(strings.ReplaceAll(word, "İ", "i"))
		}
		shouting = shouted
		b.writeWord(word)
	}
	return b.String()
}

const (
	maxRepeats = 3  // enough to show the stress in "nooooo!!!!!"
	maxEmoji   = 16 // in a message; each costs several tokens, and more add no meaning
)

type speller struct {
	strings.Builder
	emoji int // named so far
}

// writeWord writes a word without its decorations, and with each emoji as its name, up to maxEmoji
// in the message. A repeated emoji is named once, and a run of any other character but a digit is
// cut to maxRepeats.
func (b *speller) writeWord(word string) {
	var last rune
	repeats := 0
	for _, r := range word {
		if isDecoration(r, last) {
			continue
		}
		if r != last {
			repeats = 0
		}
		repeats++
		last = r
		switch {
		case partOfEmoji(r) && !isJoiner(r):
			if repeats == 1 && b.emoji < maxEmoji {
				writeName(&b.Builder, r)
				b.emoji++
			}
		case repeats <= maxRepeats || unicode.IsDigit(r):
			b.WriteRune(r)
		}
	}
}

// isDecoration reports whether r, which follows last, adds nothing to the meaning.
func isDecoration(r, last rune) bool {
	if !partOfEmoji(r) {
		return false
	}
	if isJoiner(r) { // Persian and the Indic scripts spell with these
		return !unicode.In(last, unicode.L, unicode.M)
	}
	return !unicode.Is(unicode.So, r) || unicode.Is(drawing, r)
}

// drawing has the boxes of pasted tables, the dots of text art, and the halves of flags.
var drawing = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x2500, Hi: 0x25FF, Stride: 1}, {Lo: 0x2800, Hi: 0x28FF, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x1F1E6, Hi: 0x1F1FF, Stride: 1}},
}

func isJoiner(r rune) bool { return r == '\u200c' || r == '\u200d' }

// partOfEmoji reports whether r may belong to an emoji: a symbol, modifier, format character or
// variation selector, from U+2000 up.
func partOfEmoji(r rune) bool {
	return r >= 0x2000 && unicode.In(r, unicode.So, unicode.Sk, unicode.Cf, unicode.Variation_Selector)
}

func writeName(b *strings.Builder, r rune) {
	b.WriteString(" [")
	b.WriteString(strings.ToLower(runenames.Name(r)))
	b.WriteString("] ")
}

// inCapitals reports whether a word has two capitals or more, and no small letter.
func inCapitals(word string) bool {
	if strings.ContainsFunc(word, unicode.IsLower) {
		return false
	}
	return strings.IndexFunc(word, unicode.IsUpper) < strings.LastIndexFunc(word, unicode.IsUpper)
}

// digitOrUncased reports whether r is a digit, or a letter of a script without case. A word with
// one is not shouting, but something like an order number or Chinese text around an acronym.
func digitOrUncased(r rune) bool { return unicode.IsDigit(r) || unicode.Is(unicode.Lo, r) }

var shortCode = regexp.MustCompile(`:[a-z0-9_+-]+:`)

// expandShortCodes turns :sob: into its emoji.
func expandShortCodes(text string) string {
	if strings.Count(text, ":") < 2 {
		return text
	}
	return shortCode.ReplaceAllStringFunc(text, func(code string) string {
		if strings.HasPrefix(code, ":skin-tone-") {
			return ""
		}
		if picture, ok := emoji.CodeMap()[code]; ok {
			return picture
		}
		return code
	})
}
