package metrics

import (
	"cmp"
	"slices"

	"github.com/erc/erc"
)

const (
	maxMistakes    = 20 // that an evaluation keeps
	mistakeContext = 3  // how many earlier turns a mistake is shown with
)

// A Mistake is a few turns of a conversation, the last of which was labelled wrongly.
type Mistake struct {
	erc.Result
	Start int    // the index of the first of those turns in the whole conversation
	Gold  string // the label that the last should have had
}

func (m Mistake) confidence() float64 { return m.Predictions[len(m.Predictions)-1].Confidence }

// addMistakes adds a result's mistakes to a list, and keeps only the most confident.
func (o Options) addMistakes(list []Mistake, r erc.Result) []Mistake {
	for i, u := range r.Conversation.Utterances {
		gold := o.rename(u.Label)
		if u.Label == "" || gold == r.Predictions[i].Label {
			continue
		}
		start := max(0, i-mistakeContext)
		excerpt := erc.Result{
			Conversation: erc.Conversation{ID: r.Conversation.ID, Utterances: r.Conversation.Utterances[start : i+1]},
			Predictions:  r.Predictions[start : i+1],
		}
		list = append(list, Mistake{Result: excerpt, Start: start, Gold: gold})
	}
	slices.SortStableFunc(list, func(a, b Mistake) int { return cmp.Compare(b.confidence(), a.confidence()) })
	return list[:min(len(list), maxMistakes)]
}
