package dataset

import (
	"path/filepath"
	"strings"

	"github.com/erc/erc"
)

func isSwitchboard(text string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.Count(first, "|") >= 2
}

// parseSwitchboard takes the tag after the last bar, so that a text may have bars too.
func parseSwitchboard(f *file) ([]erc.Conversation, error) {
	name := filepath.Base(f.name)
	c := erc.Conversation{ID: strings.TrimSuffix(name, filepath.Ext(name))}
	for n, line := range f.lines() {
		first, last := strings.Index(line, "|"), strings.LastIndex(line, "|")
		if first == last {
			return nil, f.errorf(n, "the line is not speaker|text|tag")
		}
		if len(c.Utterances) == 0 && strings.HasPrefix(strings.ToLower(line), "speaker|text|") {
			continue // a header
		}
		if err := f.add(&c, n, erc.Utterance{Speaker: line[:first], Text: line[first+1 : last], Label: line[last+1:]}); err != nil {
			return nil, err
		}
	}
	return []erc.Conversation{c}, nil
}
