package workspace

import (
	"context"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
)

// A scoreboard has the model's score for each turn. The background keeps it up to date.
type scoreboard struct {
	scores       []score
	modelVersion int32 // rises whenever the model changes
	cursor       int   // the turn from which to go on scoring
}

// A score is what the workspace keeps of a prediction.
type score struct {
	label        string // empty until the turn has been scored
	confidence   float32
	margin       float32 // over the second label; the queue serves the lowest first
	modelVersion int32
}

func newScore(p erc.Prediction, modelVersion int32) score {
	s := score{label: p.Label, confidence: float32(p.Confidence), margin: float32(p.Confidence), modelVersion: modelVersion}
	if len(p.Scores) > 1 {
		s.margin -= float32(p.Scores[1].Probability)
	}
	return s
}

func (b *scoreboard) forgetScores() {
	clear(b.scores)
	b.modelVersion++
}

// carryScores keeps the scores of the turns that are still there after an import or a deletion.
func (b *scoreboard) carryScores(from, to *project.Text) {
	scores := make([]score, len(to.IDs))
	for turn, id := range to.IDs {
		if old, found := from.Find(id); found {
			scores[turn] = b.scores[old]
		}
	}
	b.scores = scores
	b.cursor = 0
}

// A Suggester is a model, such as an *erc.Model or an *ngram.Model.
type Suggester interface {
	erc.Classifier
	Window() int
}

// An explainer is an n-gram model, which is so quick that a key press can wait for it.
type explainer interface {
	Explain(before *erc.Utterance, u erc.Utterance) (erc.Prediction, error)
}

// suggester returns the model that makes the suggestions: the starter, or the learner once a method
// is chosen. It returns nil if the model has failed or has yet to be trained.
func (w *Workspace) suggester() Suggester {
	switch {
	case w.problem != "":
		return nil
	case w.state.Method == "":
		return w.starter
	case w.learner != nil:
		return w.learner
	}
	return nil
}

// modelIsQuick reports whether the suggester is an explainer, or will be once it is trained.
func (w *Workspace) modelIsQuick() bool {
	_, starterExplains := w.starter.(explainer)
	return starterExplains || w.state.Method != ""
}

// stale reports whether a turn needs scoring.
func (w *Workspace) stale(turn int) bool {
	if w.state.Method != "" && w.state.Marks[turn].Given() {
		return false // the learner was trained on it, so its score would mean nothing
	}
	s := w.scores[turn]
	return s.label == "" || s.modelVersion != w.modelVersion
}

// nextStale returns the next turn that needs scoring, searching from the cursor and wrapping round.
// Turns that a person has tagged come last. It finds none while there is no suggester.
func (w *Workspace) nextStale() (turn int, ok bool) {
	if w.suggester() == nil {
		return 0, false
	}
	firstTagged := -1
	for i := range w.scores {
		turn := (w.cursor + i) % len(w.scores)
		if !w.stale(turn) {
			continue
		}
		if !w.state.Marks[turn].Given() {
			return turn, true
		}
		if firstTagged < 0 {
			firstTagged = turn
		}
	}
	return firstTagged, firstTagged >= 0
}

// scoreFrom scores one batch of turns, and lets go of the lock meanwhile.
func (w *Workspace) scoreFrom(ctx context.Context, start int) {
	// With so few turns an n-gram model uses one core, and leaves the others to the page.
	const batchTurns = 60
	text := w.state.Text
	model := w.suggester()
	modelVersion := w.modelVersion
	end := min(start+batchTurns, len(text.Turns))
	w.cursor = end

	var predictions []erc.Prediction
	var err error
	w.unlocked(func() { predictions, err = predict(ctx, model, text, start, end) })
	if text != w.state.Text || model != w.suggester() {
		return // the predictions are out of date already
	}
	if err != nil {
		w.problem = "the model failed: " + err.Error()
		return
	}
	for i, p := range predictions {
		w.scores[start+i] = newScore(p, modelVersion)
	}
}

// predict returns a prediction for each turn from start up to end. The model also reads as many
// earlier turns of the conversation as its window holds.
func predict(ctx context.Context, model Suggester, text *project.Text, start, end int) ([]erc.Prediction, error) {
	var parts []erc.Conversation
	for turn := start; turn < end; {
		c := text.ConversationOf(turn)
		from := max(c.Start, turn-model.Window())
		parts = append(parts, erc.Conversation{Utterances: text.Turns[from:min(c.End, end)]})
		turn = c.End
	}
	var all []erc.Prediction
	for result, err := range erc.ClassifyEach(ctx, model, slices.Values(parts)) {
		if err != nil {
			return nil, err
		}
		all = append(all, result.Predictions...)
	}
	contextTurns := len(all) - (end - start) // only the first part has any
	return all[contextTurns:], nil
}
