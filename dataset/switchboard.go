package dataset

import (
	"errors"
	"path/filepath"
	"strings"
)

func isSwitchboard(first string) bool {
	isMarkdownTable := strings.HasPrefix(first, "|")
	return strings.Count(first, "|") >= 2 && !isMarkdownTable
}

// parseSwitchboard reads lines of speaker|text|tag as one conversation, named after the file.
func parseSwitchboard(f *file) error {
	name := filepath.Base(f.name)
	conversation := strings.TrimSuffix(name, filepath.Ext(name))
	for l := range f.lines.filled() {
		if err := f.addSwitchboardLine(l, conversation); err != nil {
			return err
		}
	}
	return f.lines.err
}

func (f *file) addSwitchboardLine(l line, conversation string) error {
	if l.fault != nil {
		return f.reject(l.number, nil, l.fault)
	}
	if strings.Count(l.text, "|") >= MaxColumns {
		return f.reject(l.number, nil, errTooManyColumns)
	}
	cells := switchboardCells(l.text)
	if allBlank(cells) {
		return nil
	}
	if len(cells) < 3 || allBlank(cells[1:]) || !allBlank(cells[3:]) {
		return f.reject(l.number, nil, errors.New("the line is not speaker|text|tag; a table needs a header"))
	}
	r := row{conversation: conversation, line: l.number}
	r.Speaker = cells[0]
	r.Text = cells[1]
	r.Label = cells[2]
	return f.addRow(&r)
}

// switchboardCells splits a line at each |. Quotes are plain text, as in the corpus, unless the
// speaker or the tag starts with one: a spreadsheet wrote such a line, so it is read as CSV.
func switchboardCells(text string) []string {
	cells := strings.Split(text, "|")
	quoted := strings.HasPrefix(cells[0], `"`) || (len(cells) > 2 && strings.HasPrefix(cells[2], `"`))
	if !quoted {
		return cells
	}
	unquoted, err := newCSVReader(strings.NewReader(text), '|').Read()
	if err != nil {
		return cells
	}
	return unquoted
}
