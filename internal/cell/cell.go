// Package cell keeps a spreadsheet from running a CSV file's text as a formula.
package cell

import (
	"strings"
	"unicode"
)

// Guard puts an apostrophe before what would be a formula.
func Guard(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

// Unguard undoes Guard.
func Unguard(text string) string {
	if rest, guarded := strings.CutPrefix(text, "'"); guarded && isFormula(rest) {
		return rest
	}
	return text
}

// isFormula looks past apostrophes, so that Unguard can tell its own. A plain number is none.
func isFormula(text string) bool {
	start := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '\'' || unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf)
	})
	return start != "" && strings.ContainsRune("=+-@", rune(start[0])) && (start[0] != '-' || strings.Trim(start[1:], "0123456789.,") != "")
}
