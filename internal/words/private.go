package words

import (
	"regexp"
	"unicode"
)

const (
	mailAddress = `[\pL\pN\pM._%+'=-]+[@＠][\pL\pN\pM-]+(?:\.[\pL\pN\pM-]+)*`
	// A long number has four or more digits. They may be in groups, as in (555) 01-99.
	longNumber = `\p{Nd}(?:[ ./()-]{0,3}\p{Nd}){3,}`
)

// The two are searched for apart, since a number can run into an address.
var privatePatterns = []*regexp.Regexp{regexp.MustCompile(mailAddress), regexp.MustCompile(longNumber)}

// Private returns the places, among the tokens that [All] yields, of those that are part of
// an e-mail address or of a number with four or more digits. A place may be listed twice.
func Private(text string) []int {
	if !mayBePrivate(text) {
		return nil
	}
	folded := Fold(text)
	var places []int
	for _, pattern := range privatePatterns {
		matches := pattern.FindAllStringIndex(folded, -1)
		place := 0
		for token := range spans(folded) {
			for len(matches) > 0 && matches[0][1] <= token.start {
				matches = matches[1:]
			}
			if len(matches) > 0 && matches[0][0] < token.end {
				places = append(places, place)
			}
			place++
		}
	}
	return places
}

// mayBePrivate spares most texts the patterns, which are slow.
func mayBePrivate(text string) bool {
	digits := 0
	for _, r := range text {
		if r == '@' || r == '＠' {
			return true
		}
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits >= 4
}
