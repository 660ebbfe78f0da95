package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/erc/erc/cmd/erc/internal/project"
)

// An offer is the suggestions above a threshold, and how many of them should be wrong.
type offer struct {
	ID    string  `json:"id"`
	Count int     `json:"count"`
	Error float64 `json:"error"` // the worse of two shares: by the confidences, and by the tested tags

	Claimed float64 `json:"claimed"` // the first of those
	Tested  int     `json:"tested"`  // a person's tags on which the model was as confident, without having learnt them
	Wrong   int     `json:"wrong"`

	changes []project.Change[project.Mark]
}

type threshold struct {
	Confidence float32 `json:"confidence"`
}

func (w *Workspace) makeOffer(ctx context.Context, least threshold) (*offer, error) {
	o := &offer{ID: rand.Text()}
	return o, w.with(func() error {
		c, err := w.check(ctx)
		if err := cmp.Or(err, w.settle(ctx)); err != nil {
			return err
		}
		s, named := w.state, w.state.Named()
		for turn, opinion := range w.scores {
			if s.Marks[turn].Tag != 0 || opinion.confidence < least.Confidence || named(opinion.label) == 0 {
				continue
			}
			o.changes = append(o.changes, project.Change[project.Mark]{ID: s.IDs[turn], To: project.Mark{Tag: named(opinion.label), Accepted: true}})
			o.Claimed += float64(1 - opinion.confidence)
		}
		tested := slices.DeleteFunc(slices.Clone(c.verdicts), func(v verdict) bool { return v.confidence < least.Confidence || named(v.label) == 0 })
		o.Count, o.Tested, o.Wrong = len(o.changes), len(tested), len(tested)-countRight(tested)
		o.Claimed /= float64(max(1, o.Count))
		// One more right and one more wrong keep a few tests from promising much.
		o.Error, w.offer = max(o.Claimed, float64(o.Wrong+1)/float64(o.Tested+2)), o
		return nil
	})
}

// accept passes over the turns that have been tagged or deleted since the offer.
func (w *Workspace) accept(chosen offer) error {
	if w.offer == nil || w.offer.ID != chosen.ID {
		return errors.New("those figures are out of date: look at the expected error again")
	}
	changes := slices.DeleteFunc(w.offer.changes, func(c project.Change[project.Mark]) bool {
		turn, found := w.state.Find(c.ID)
		return !found || w.state.Marks[turn].Tag != 0
	})
	w.offer = nil
	return w.project.Mark(changes...)
}
