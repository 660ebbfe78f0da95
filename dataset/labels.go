package dataset

import (
	"strings"

	"github.com/erc/erc"
)

// UnifyLabels gives labels that differ only in letter case one spelling: that of a known
// label, or else the commonest. [Read] does so within what it reads.
func UnifyLabels(conversations []erc.Conversation, known ...string) {
	counts := erc.CountLabels(conversations)
	spellings := map[string]string{} // by the label in lower case
	for label, n := range counts {
		key := strings.ToLower(label)
		best := spellings[key]
		if n > counts[best] || (n == counts[best] && label > best) {
			spellings[key] = label
		}
	}
	for _, label := range known {
		spellings[strings.ToLower(label)] = label
	}

	renamed := map[string]string{}
	for label := range counts {
		if spelling := spellings[strings.ToLower(label)]; spelling != label {
			renamed[label] = spelling
		}
	}
	if len(renamed) == 0 {
		return
	}
	for _, c := range conversations {
		for i, u := range c.Utterances {
			if spelling, ok := renamed[u.Label]; ok {
				c.Utterances[i].Label = spelling
			}
		}
	}
}
