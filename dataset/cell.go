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

// isFormula reports whether a spreadsheet could run text as a formula. It looks past leading
// apostrophes, so that text such as '=1 is guarded again, and comes back as it was.
func isFormula(text string) bool {
	start := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '\'' || unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf)
	})
	if afterMinus, ok := strings.CutPrefix(start, "-"); ok {
		isNumber := strings.Trim(afterMinus, "0123456789.,") == ""
		return !isNumber
	}
	return strings.HasPrefix(start, "=") || strings.HasPrefix(start, "+") || strings.HasPrefix(start, "@")
}
