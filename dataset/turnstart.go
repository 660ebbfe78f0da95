package dataset

// This file recognises the time and the speaker's name at the start of a line.

import (
	"regexp"
	"strings"
	"unicode"
)

// The parts of the patterns below. A chat export's date and time may be in any language and script.
const (
	gap      = `[\s\pZ\p{Cf}]` // a space or an invisible mark
	clock    = `\p{Nd}{1,3}:\p{Nd}{2}(?::\p{Nd}{2})?(?:[.,]\p{Nd}{1,3})?(?:` + gap + `?[AaPp]\.?` + gap + `?[Mm]\b\.?)?`
	day      = `\p{Nd}{1,4}\p{Cf}?[./\-年년]` + gap + `?\p{Nd}{1,2}\p{Cf}?[./\-月월]` + gap + `?\p{Nd}{1,4}`
	dayClock = day + `[^\p{Nd}\]]{1,24}\p{Nd}{1,2}(?:[:.]|` + gap + `h` + gap + `)\p{Nd}{2}(?:[:.]\p{Nd}{2})?[^\p{Nd}\]:–-]{0,24}?`
	colon    = gap + `?(?::(?:[\s\pZ]|$)|：)`
	nameRune = `[^\s\pZ:：,;|!?"]`
)

var (
	// shortName matches a name of up to four words, and its colon. A time or a web address has
	// no space after its colon, and a sentence that leads up to a colon is mostly longer.
	shortName = regexp.MustCompile(`^\p{Cf}*([\pL\pN@#]` + nameRune + `*(?:\pZ` + nameRune + `+){0,3})` + colon)
	// anyName is for a line that is known to start a message, where a name can be almost anything.
	anyName = regexp.MustCompile(`^([^:："“„«]{1,80}?)` + colon)
)

// A stampStyle is a way to write a message's time. A file uses only one.
type stampStyle struct {
	pattern  *regexp.Regexp // has the group "when", and "name" if the name comes first
	whatsApp bool
}

var stampStyles = []*stampStyle{
	// [4/3/26, 09:00:00] Ana: Hi, from iOS
	{whatsApp: true, pattern: regexp.MustCompile(`^\p{Cf}*\[(?P<when>` + dayClock + `|` + clock + `,?` + gap + day + `)\]` + gap + `*`)},
	// 4/3/26, 09:00 - Ana: Hi, from Android
	{whatsApp: true, pattern: regexp.MustCompile(`^\p{Cf}*(?P<when>` + dayClock + `)` + gap + `[-–]` + gap)},
	// [00:01] Ana: Hi
	{pattern: regexp.MustCompile(`^[\[(]?(?P<when>(?:` + day + `[T, ]+)?` + clock + `Z?)[\])]?` + gap + `+(?:[-–|]` + gap + `)?`)},
	// Ana (00:01): Hi
	{pattern: regexp.MustCompile(`^(?P<name>[^:：]{1,80}?)` + gap + `*[\[(](?P<when>` + clock + `)[\])]:?(?:` + gap + `|$)`)},
	// Ana  0:01, with the text on the next line
	{pattern: regexp.MustCompile(`^(?P<name>[^:：]{1,80}?)(?:\t|  )` + gap + `*(?P<when>` + clock + `)$`)},
}

// lineStart is the part of a line that could be a time and a name. The patterns are too slow
// for the whole of a huge line.
func lineStart(text string) string { return text[:min(len(text), 4096)] }

// stampStyleOf returns the style in which a line gives its message's time, or nil if it gives none.
func stampStyleOf(text string) *stampStyle {
	for _, style := range stampStyles {
		if style.pattern.MatchString(lineStart(text)) {
			return style
		}
	}
	return nil
}

// startsTurn reports whether a line starts with a time or a speaker's name.
func startsTurn(text string) bool {
	return stampStyleOf(text) != nil || shortName.MatchString(lineStart(text))
}

// cutName takes a name off the start of text, by the pattern shortName or anyName.
func cutName(pattern *regexp.Regexp, text string) (name, rest string, found bool) {
	match := pattern.FindStringSubmatch(lineStart(text))
	if match == nil {
		return "", text, false
	}
	return tidyName(match[1]), text[len(match[0]):], true
}

// tidyName gives a name plain spaces, and no invisible marks at its ends.
func tidyName(name string) string {
	name = strings.TrimFunc(name, func(r rune) bool { return unicode.Is(unicode.Cf, r) })
	return strings.Join(strings.Fields(name), " ")
}
