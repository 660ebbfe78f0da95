package workspace

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/split"
)

// A check is what a model makes of a person's tags that it has not learnt.
type check struct {
	state    *project.State
	verdicts []verdict // the most confident first
	curve    []point   // for a trained method, from the fewest tags to the most
}

type verdict struct {
	turn  int
	right bool
	score
}

type point struct {
	tags     float64 // that a fold's model learnt, on average
	accuracy float64
}

const folds = 5

// check cross-validates the trained method, or takes the starter's scores so far. It is
// called with the lock, and lets go of it meanwhile.
func (w *Workspace) check(ctx context.Context) (c *check, err error) {
	s := w.state
	if old := w.checked; old != nil && old.state.Revision == s.Revision {
		return old, nil
	}
	if c = (&check{state: s}); s.Method == "" {
		for turn, opinion := range w.scores {
			if opinion.label != "" && s.Marks[turn].Given() {
				c.verdicts = append(c.verdicts, verdict{turn, strings.EqualFold(opinion.label, s.Label(turn)), opinion})
			}
		}
	} else if w.unlocked(func() { err = w.crossValidate(ctx, c) }); err == nil {
		w.checked = c
	}
	slices.SortStableFunc(c.verdicts, func(a, b verdict) int { return cmp.Compare(b.confidence, a.confidence) })
	return c, err
}

// crossValidate tests each fold on all the other folds, then on half of those, and so on.
// Every point has the same test, so the queue's taste for hard turns does not bend the curve.
func (w *Workspace) crossValidate(ctx context.Context, c *check) error {
	corpus, turns := lessons(c.state)
	units := split.Units(corpus)
	if len(units) < folds {
		return nil
	}
	starts := make([]int, len(units)+1) // in turns
	for i := range units {
		starts[i+1] = starts[i] + countLabelled(units[i])
	}
	dealt, order := split.Folds(units, folds, 1), rand.New(rand.NewPCG(1, 0)).Perm(len(units))
	for share := 1; share == 1 || share <= 16 && len(units) >= 2*share; share *= 2 {
		var learnt, right int
		for fold := range folds {
			var train []erc.Conversation
			for _, i := range order {
				if dealt[i] != fold {
					train = append(train, units[i])
				}
			}
			train = train[:max(1, len(train)/share)]
			model, err := w.train(ctx, c.state.Method, train)
			if err != nil {
				return err
			}
			learnt += countLabelled(train...)
			for i, unit := range units {
				if dealt[i] != fold {
					continue
				}
				verdicts, err := judge(ctx, model, unit, turns[starts[i]:])
				if err != nil {
					return err
				}
				if right += countRight(verdicts); share == 1 {
					c.verdicts = append(c.verdicts, verdicts...)
				}
			}
		}
		c.curve = slices.Insert(c.curve, 0, point{float64(learnt) / folds, float64(right) / float64(len(turns))})
	}
	return nil
}

// judge takes the turns that a unit's labelled utterances stand for.
func judge(ctx context.Context, model erc.Classifier, unit erc.Conversation, turns []int) (verdicts []verdict, _ error) {
	predictions, err := model.Classify(ctx, unit)
	for i, p := range predictions {
		if gold := unit.Utterances[i].Label; gold != "" {
			verdicts = append(verdicts, verdict{turns[len(verdicts)], p.Label == gold, newScore(p, 0)})
		}
	}
	return verdicts, err
}

func countLabelled(corpus ...erc.Conversation) (total int) {
	for _, n := range erc.CountLabels(corpus) {
		total += n
	}
	return total
}

func countRight(verdicts []verdict) (n int) {
	for _, v := range verdicts {
		if v.right {
			n++
		}
	}
	return n
}
