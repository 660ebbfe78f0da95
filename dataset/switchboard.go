package dataset

import (
	"errors"
	"path/filepath"
	"strings"
)

func isSwitchboard(first string) bool {
	return strings.Count(first, "|") >= 2 && first[0] != '|' // which would be a Markdown table
}

func parseSwitchboard(f *file) error {
	name := filepath.Base(f.name)
	for n, line := range f.lines.filled() {
		cells, r := switchboardCells(line), row{conversation: strings.TrimSuffix(name, filepath.Ext(name)), line: n}
		var err error
		switch {
		case isBlank(cells):
		case len(cells) < 3 || isBlank(cells[1:]) || !isBlank(cells[3:]):
			err = f.reject(&r, errors.New("the line is not speaker|text|tag; a table needs a header"))
		default:
			r.Speaker, r.Text, r.Label = cells[0], cells[1], cells[2]
			err = f.add(&r)
		}
		if err != nil {
			return err
		}
	}
	return f.lines.err
}

// switchboardCells takes quotes as plain text, as the corpus has them, unless a
// spreadsheet has put them around the speaker or the tag.
func switchboardCells(line string) []string {
	cells := strings.Split(line, "|")
	if line[0] == '"' || len(cells) > 2 && strings.HasPrefix(cells[2], `"`) {
		if unquoted, err := newCSV(strings.NewReader(line), '|').Read(); err == nil {
			return unquoted
		}
	}
	return cells
}
