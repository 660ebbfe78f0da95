package dataset

import (
	"strings"
	"unicode"
)

// GuardCell puts an apostrophe before text that a spreadsheet would run as a formula.
// Reading a table takes it off again.
func GuardCell(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

// unguardCell undoes GuardCell.
func unguardCell(text string) string {
	if rest, guarded := strings.CutPrefix(text, "'"); guarded && isFormula(rest) {
		return rest
	}
	return text
}

// isFormula looks past apostrophes, so that unguardCell can tell its own. A plain number is none.
func isFormula(text string) bool {
	start := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '\'' || unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf)
	})
	return start != "" && strings.ContainsRune("=+-@", rune(start[0])) && (start[0] != '-' || strings.Trim(start[1:], "0123456789.,") != "")
}
