package cli

import (
	"fmt"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// A redactor removes what was said, for --no-text.
//
// A transcript's speakers are guessed from the words before a colon, so in the line
// "My test result: positive" a part of the message passes for a name. Such names are
// replaced by numbers, in the order in which they first speak in their file.
type redactor struct {
	file    string
	numbers map[string]int // by guessed name
}

// redact returns a copy of the part's utterances without their text, and with any guessed speakers'
// names replaced by numbers.
func (r *redactor) redact(p dataset.Part) []erc.Utterance {
	if r.numbers == nil || p.File != r.file {
		r.file = p.File
		r.numbers = map[string]int{}
	}
	utterances := slices.Clone(p.Utterances)
	for i, u := range utterances {
		utterances[i].Text = ""
		if p.SpeakersGuessed && u.Speaker != "" {
			utterances[i].Speaker = r.pseudonym(u.Speaker)
		}
	}
	return utterances
}

// pseudonym returns "Speaker N" for a name, giving a new name the next number.
func (r *redactor) pseudonym(name string) string {
	number, ok := r.numbers[name]
	if !ok {
		number = len(r.numbers) + 1
		r.numbers[name] = number
	}
	return fmt.Sprint("Speaker ", number)
}
