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

// A validation tests a model on a person's tags that it has not learnt.
type validation struct {
	state    *project.State
	verdicts []verdict    // the most confident first
	curve    []curvePoint // only for a trained method; from the fewest tags to the most
}

// A verdict is the model's score for a tagged turn, and whether it agrees with the person.
type verdict struct {
	score
	turn  int
	right bool
}

// A curvePoint is a point of the learning curve.
type curvePoint struct {
	tagsLearnt float64 // by a fold's model, on average
	accuracy   float64
}

const folds = 5

// validate tests the current model against a person's tags. A trained method is cross-validated,
// with the lock let go meanwhile, and the result is kept until the project changes. The starter has
// not learnt those tags, so its existing scores serve as the test.
func (w *Workspace) validate(ctx context.Context) (*validation, error) {
	s := w.state
	if w.lastValidation != nil && w.lastValidation.state.Revision == s.Revision {
		return w.lastValidation, nil
	}
	if s.Method == "" {
		return w.validateStarter(), nil
	}
	var v *validation
	var err error
	w.unlocked(func() { v, err = w.crossValidate(ctx, s) })
	if err != nil {
		return nil, err
	}
	w.lastValidation = v
	return v, nil
}

// validateStarter compares the starter's scores so far with the tags that a person gave.
func (w *Workspace) validateStarter() *validation {
	s := w.state
	v := &validation{state: s}
	for turn, scored := range w.scores {
		if scored.label != "" && s.Marks[turn].Given() {
			right := strings.EqualFold(scored.label, s.Label(turn))
			v.verdicts = append(v.verdicts, verdict{score: scored, turn: turn, right: right})
		}
	}
	sortByConfidence(v.verdicts)
	return v
}

func sortByConfidence(verdicts []verdict) {
	slices.SortStableFunc(verdicts, func(a, b verdict) int { return cmp.Compare(b.confidence, a.confidence) })
}

// A unit is a conversation, or a piece of one, that goes into a fold whole.
type unit struct {
	erc.Conversation
	turns []int // the project's index for each labelled utterance
	fold  int
}

// unitsOf splits the training examples into units, and assigns each to a fold. It returns nil if
// there are fewer units than folds.
func unitsOf(s *project.State) []unit {
	corpus, turns := trainingExamples(s)
	pieces := split.Units(corpus)
	if len(pieces) < folds {
		return nil
	}
	foldOf := split.Folds(pieces, folds, 1)
	units := make([]unit, len(pieces))
	for i, piece := range pieces {
		labelled := countLabelled(piece)
		units[i] = unit{Conversation: piece, turns: turns[:labelled], fold: foldOf[i]}
		turns = turns[labelled:]
	}
	return units
}

// crossValidate returns the cross-validated verdicts of the state's method, and its learning curve.
// The curve comes from training on all of each fold's training data, then on a half, and so on down
// to a sixteenth. Every point has the same test data, so the curve is not bent by the queue serving
// harder turns later. It is called without the lock.
func (w *Workspace) crossValidate(ctx context.Context, s *project.State) (*validation, error) {
	v := &validation{state: s}
	units := unitsOf(s)
	for _, divisor := range []int{1, 2, 4, 8, 16} {
		if len(units) < 2*divisor {
			break
		}
		verdicts, tagsLearnt, err := w.testFolds(ctx, s.Method, units, divisor)
		if err != nil {
			return nil, err
		}
		if divisor == 1 {
			v.verdicts = verdicts
		}
		accuracy := float64(countRight(verdicts)) / float64(len(verdicts))
		v.curve = append(v.curve, curvePoint{tagsLearnt: tagsLearnt, accuracy: accuracy})
	}
	slices.Reverse(v.curve)
	sortByConfidence(v.verdicts)
	return v, nil
}

// testFolds tests each fold with a model trained on 1/divisor of the units in the other folds. It
// returns all the verdicts, and how many tags a model learnt on average.
func (w *Workspace) testFolds(ctx context.Context, method string, units []unit, divisor int) ([]verdict, float64, error) {
	shuffled := rand.New(rand.NewPCG(1, 0)).Perm(len(units))
	var all []verdict
	tagsLearnt := 0
	for fold := range folds {
		var train []erc.Conversation
		for _, i := range shuffled {
			if units[i].fold != fold {
				train = append(train, units[i].Conversation)
			}
		}
		train = train[:max(1, len(train)/divisor)]
		tagsLearnt += countLabelled(train...)
		model, err := w.train(ctx, method, train)
		if err != nil {
			return nil, 0, err
		}
		for _, u := range units {
			if u.fold != fold {
				continue
			}
			verdicts, err := u.test(ctx, model)
			if err != nil {
				return nil, 0, err
			}
			all = append(all, verdicts...)
		}
	}
	return all, float64(tagsLearnt) / folds, nil
}

// test classifies the unit, and returns a verdict for each of its labelled turns.
func (u unit) test(ctx context.Context, model erc.Classifier) ([]verdict, error) {
	predictions, err := model.Classify(ctx, u.Conversation)
	if err != nil {
		return nil, err
	}
	var verdicts []verdict
	for i, p := range predictions {
		gold := u.Utterances[i].Label
		if gold == "" {
			continue
		}
		turn := u.turns[len(verdicts)]
		verdicts = append(verdicts, verdict{score: newScore(p, 0), turn: turn, right: p.Label == gold})
	}
	return verdicts, nil
}

func countLabelled(corpus ...erc.Conversation) int {
	total := 0
	for _, n := range erc.CountLabels(corpus) {
		total += n
	}
	return total
}

func countRight(verdicts []verdict) int {
	n := 0
	for _, v := range verdicts {
		if v.right {
			n++
		}
	}
	return n
}
