package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/erc/erc/cmd/erc/internal/project"
)

// An offer is the suggestions above a threshold, and how many of them are likely to be wrong.
type offer struct {
	ID    string `json:"id"`
	Count int    `json:"count"`

	// Error is the expected fraction of wrong suggestions. It is the worse of two estimates.
	Error float64 `json:"error"`
	// Claimed is the estimate from the model's own confidences.
	Claimed float64 `json:"claimed"`
	// The other comes from a person's tags that the model had not learnt. Tested counts those
	// on which it was as confident, and Wrong its mistakes among them.
	Tested int `json:"tested"`
	Wrong  int `json:"wrong"`

	changes []project.Change[project.Mark]
}

type threshold struct {
	Confidence float32 `json:"confidence"`
}

// makeOffer returns an offer of the suggestions that reach the threshold, and keeps it for accept.
func (w *Workspace) makeOffer(ctx context.Context, least threshold) (*offer, error) {
	return locked(w, func() (*offer, error) {
		v, err := w.validate(ctx)
		if err != nil {
			return nil, err
		}
		if err := w.waitForScores(ctx); err != nil {
			return nil, err
		}
		w.lastOffer = newOffer(w.state, w.scores, v.verdicts, least)
		return w.lastOffer, nil
	})
}

// newOffer collects the suggestions for untagged turns that reach the threshold and name one of the
// project's tags. It estimates their error rate from their confidences and from the verdicts.
func newOffer(s *project.State, scores []score, verdicts []verdict, least threshold) *offer {
	tagIDs := s.TagIDs()
	qualifies := func(scored score) bool {
		return scored.confidence >= least.Confidence && tagIDs.Of(scored.label) != 0
	}
	o := &offer{ID: rand.Text()}
	claimedWrong := 0.0
	for turn, scored := range scores {
		if s.Marks[turn].Tag != 0 || !qualifies(scored) {
			continue
		}
		mark := project.Mark{Tag: tagIDs.Of(scored.label), Accepted: true}
		o.changes = append(o.changes, project.Change[project.Mark]{ID: s.IDs[turn], To: mark})
		claimedWrong += float64(1 - scored.confidence)
	}
	o.Count = len(o.changes)
	o.Claimed = claimedWrong / float64(max(1, o.Count))

	for _, v := range verdicts {
		if !qualifies(v.score) {
			continue
		}
		o.Tested++
		if !v.right {
			o.Wrong++
		}
	}
	// Adding one right and one wrong keeps a few tests from promising much.
	testedError := float64(o.Wrong+1) / float64(o.Tested+2)
	o.Error = max(o.Claimed, testedError)
	return o
}

// accept tags turns with the suggestions of the last offer, which must be the one chosen. It skips
// the turns that have been tagged or deleted since the offer was made.
func (w *Workspace) accept(chosen offer) error {
	if w.lastOffer == nil || w.lastOffer.ID != chosen.ID {
		return errors.New("those figures are out of date: look at the expected error again")
	}
	changes := slices.DeleteFunc(w.lastOffer.changes, func(c project.Change[project.Mark]) bool {
		turn, found := w.state.Find(c.ID)
		return !found || w.state.Marks[turn].Tag != 0
	})
	w.lastOffer = nil
	return w.project.Mark(changes...)
}
