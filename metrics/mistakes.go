package metrics

import (
	"cmp"
	"slices"

	"github.com/erc/erc"
)

// A Mistake is a wrong prediction, as the last of a few turns.
type Mistake struct {
	erc.Result
	Start int // the index of the first of those in their conversation
	Gold  string
}

func (m Mistake) confidence() float64 { return m.Predictions[len(m.Predictions)-1].Confidence }

// mistakes returns the most confident of some earlier ones and those of a result.
func (o Options) mistakes(list []Mistake, r erc.Result) []Mistake {
	const most, context = 20, 3
	for i, u := range r.Conversation.Utterances {
		if gold, start := o.rename(u.Label), max(0, i-context); u.Label != "" && gold != r.Predictions[i].Label {
			c := erc.Conversation{ID: r.Conversation.ID, Utterances: r.Conversation.Utterances[start : i+1]}
			list = append(list, Mistake{erc.Result{Conversation: c, Predictions: r.Predictions[start : i+1]}, start, gold})
		}
	}
	slices.SortStableFunc(list, func(a, b Mistake) int { return cmp.Compare(b.confidence(), a.confidence()) })
	return list[:min(len(list), most)]
}
