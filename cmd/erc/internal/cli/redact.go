package cli

import (
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// A redactor removes what was said, for --no-text.
type redactor struct{}

// redact returns a copy of the part's utterances, without their text.
func (r *redactor) redact(p dataset.Part) []erc.Utterance {
	utterances := slices.Clone(p.Utterances)
	for i := range utterances {
		utterances[i].Text = ""
	}
	return utterances
}
