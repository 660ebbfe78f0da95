package dataset

import (
	"path/filepath"
	"strings"

	"github.com/erc/erc"
)

func isSwitchboard(text string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.Count(first, "|") >= 2 && first[0] != '|' // which would be a Markdown table
}

func parseSwitchboard(f *file) ([]erc.Conversation, error) {
	name := filepath.Base(f.name)
	c := erc.Conversation{ID: strings.TrimSuffix(name, filepath.Ext(name))}
	for n, line := range f.lines() {
		cells := switchboardCells(line)
		if isBlank(cells) || len(c.Utterances) == 0 && strings.HasPrefix(strings.ToLower(strings.Join(cells, "|")), "speaker|text|") {
			continue // or a header
		}
		if len(cells) < 3 || isBlank(cells[1:]) || !isBlank(cells[3:]) {
			return nil, f.errorf(n, "the line is not speaker|text|tag")
		}
		if err := f.add(&c, n, erc.Utterance{Speaker: cells[0], Text: cells[1], Label: cells[2]}); err != nil {
			return nil, err
		}
	}
	return []erc.Conversation{c}, nil
}

// switchboardCells takes quotes as plain text, as the corpus has them, unless a
// spreadsheet has put them around the speaker or the tag.
func switchboardCells(line string) []string {
	cells := strings.Split(line, "|")
	if line[0] == '"' || len(cells) > 2 && strings.HasPrefix(cells[2], `"`) {
		if unquoted, err := (header{comma: '|'}).reader(line).Read(); err == nil {
			return unquoted
		}
	}
	return cells
}
