package dataset

import (
	"fmt"
	"strings"

	"github.com/erc/erc"
)

// MaxColumns is the most cells that a table's row may have, as in Excel, and the most keys
// of a JSON object. More fail with [erc.ErrTooLarge].
const MaxColumns = 1 << 14

// maxHeaderBytes is the longest line that is tried as a header.
const maxHeaderBytes = 1 << 20

// separators are those that spreadsheets use.
const separators = ",;\t|"

var errTooManyColumns = fmt.Errorf("%w: a row has more than %d columns", erc.ErrTooLarge, MaxColumns)

// hasTooManySeparators reports whether a line seems to have more than MaxColumns cells. It counts
// separators within quotes too, so it is fit only to explain another failure.
func hasTooManySeparators(text string) bool {
	for _, separator := range separators {
		if strings.Count(text, string(separator)) >= MaxColumns {
			return true
		}
	}
	return false
}

// A header is the line that names a table's columns.
type header struct {
	index        int // among the lines that were searched
	separator    rune
	knownColumns int // how many of its columns have a role; 0 if no header was found
}

// findHeader returns the line of head that is likeliest to be a table's header, and its separator.
// That is the first with the most known columns, among those with a text column. Every line is
// tried, since a title may come first.
func (f *file) findHeader(head []string) header {
	var best header
	for i, text := range head {
		if len(text) > maxHeaderBytes {
			continue
		}
		for _, separator := range separators {
			names, _ := newCSVReader(strings.NewReader(text), separator).Read() // the cells before a bad quote will do
			if n := f.knownColumns(names); n > best.knownColumns && !startsTurn(text) {
				best = header{index: i, separator: separator, knownColumns: n}
			}
		}
	}
	return best
}

// knownColumns counts the names that have a role. It is 0 if they cannot be a header.
func (f *file) knownColumns(names []string) int {
	if len(names) > MaxColumns {
		return 0
	}
	columns, _ := f.Columns.find(foldAll(names), names) // reading the header reports any fault
	if !columns.has(textRole) {
		return 0
	}
	return columns.count()
}

// isTable reports whether a file's first lines include a table's header.
func isTable(f *file, head []string) bool {
	h := f.findHeader(head)
	if h.knownColumns != 1 {
		return h.knownColumns > 1
	}
	// A line such as "message" may be a header, or something said in another format.
	if startsTurn(head[0]) {
		return false
	}
	return h.index == 0 || !isSwitchboard(head[0])
}

func (f *file) noHeaderError() error {
	column := "a column called text, message or utterance"
	if f.Columns.Text != "" {
		column = fmt.Sprintf("the column %q", f.Columns.Text)
	}
	cause := fmt.Errorf("none of its first %d rows is a header with %s", headLines, column)
	return f.errorAt(0, fixable(cause, OptionTextColumn))
}
