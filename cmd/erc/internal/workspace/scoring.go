package workspace

import (
	"context"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
)

// A ranking is the model's opinion of each turn, which the background keeps up to date.
type ranking struct {
	scores  []score
	version int32     // rises whenever the model changes
	cursor  int       // the turn from which to go on scoring
	hushed  time.Time // until then the background leaves the cores to the page
}

type score struct {
	label      string // empty until the turn has been scored
	confidence float32
	certainty  float32 // the queue serves the lowest first
	version    int32
}

func newScore(p erc.Prediction, version int32) score {
	s := score{p.Label, float32(p.Confidence), float32(p.Confidence), version}
	if len(p.Scores) > 1 {
		s.certainty -= float32(p.Scores[1].Probability)
	}
	return s
}

func (r *ranking) forgetScores() {
	clear(r.scores)
	r.version++
}

func (r *ranking) carryScores(from, to *project.Text) {
	scores := make([]score, len(to.IDs))
	for turn, id := range to.IDs {
		if old, found := from.Find(id); found {
			scores[turn] = r.scores[old]
		}
	}
	r.scores, r.cursor = scores, 0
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

// suggester returns nil if there is none just now.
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

// quick reports whether the suggester is an explainer, or will be once it is trained.
func (w *Workspace) quick() bool {
	_, explains := w.starter.(explainer)
	return explains || w.state.Method != ""
}

// stale reports whether a turn needs scoring. A learner has seen the turns that a person tagged.
func (w *Workspace) stale(turn int) bool {
	s := w.scores[turn]
	return (s.label == "" || s.version != w.version) && (w.state.Method == "" || !w.state.Marks[turn].Given())
}

// nextStale returns the first such turn from the cursor on, going round, or -1. Those that a
// person has tagged come last.
func (w *Workspace) nextStale() int {
	if w.suggester() == nil {
		return -1
	}
	tagged := -1
	for i := range w.scores {
		switch turn := (w.cursor + i) % len(w.scores); {
		case !w.stale(turn):
		case !w.state.Marks[turn].Given():
			return turn
		case tagged < 0:
			tagged = turn
		}
	}
	return tagged
}

func (w *Workspace) training() bool { return w.due && w.state.Method != "" }

// work trains and scores until ctx ends.
func (w *Workspace) work(ctx context.Context) {
	defer close(w.stopped)
	w.mu.Lock()
	defer w.mu.Unlock()
	for ctx.Err() == nil {
		if rest := time.Until(w.hushed); rest > 0 {
			w.unlocked(func() { time.Sleep(rest) })
		} else if w.training() {
			w.retrain(ctx)
		} else if turn := w.nextStale(); turn >= 0 {
			w.scoreFrom(ctx, turn)
		} else {
			w.changed.Broadcast()
			w.wait(ctx)
		}
	}
}

func (w *Workspace) wait(ctx context.Context) {
	defer context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.changed.Broadcast()
	})()
	w.changed.Wait()
}

// settle waits, if the suggester is quick, until every score is up to date.
func (w *Workspace) settle(ctx context.Context) error {
	for ctx.Err() == nil && w.quick() && (w.training() || w.nextStale() >= 0) {
		w.wait(ctx)
	}
	return ctx.Err()
}

func (w *Workspace) unlocked(f func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	f()
}

// scoreFrom scores so few turns that an n-gram model uses one core, and leaves the others to the page.
func (w *Workspace) scoreFrom(ctx context.Context, start int) {
	const stretch = 60
	text, model, version := w.state.Text, w.suggester(), w.version
	end := min(start+stretch, len(text.Turns))
	w.cursor = end
	var predictions []erc.Prediction
	var err error
	w.unlocked(func() { predictions, err = predict(ctx, model, text, start, end) })
	switch {
	case text != w.state.Text || model != w.suggester():
	case err != nil:
		w.problem = "the model failed: " + err.Error()
	default:
		for i, p := range predictions {
			w.scores[start+i] = newScore(p, version)
		}
	}
}

// predict labels the turns from start up to end, each with the turns before it that can matter.
func predict(ctx context.Context, model Suggester, text *project.Text, start, end int) (all []erc.Prediction, _ error) {
	var parts []erc.Conversation
	for turn := start; turn < end; {
		c := text.Around(turn)
		parts, turn = append(parts, erc.Conversation{Utterances: text.Turns[max(c.Start, turn-model.Window()):min(c.End, end)]}), c.End
	}
	for result, err := range erc.ClassifyEach(ctx, model, slices.Values(parts)) {
		if err != nil {
			return nil, err
		}
		all = append(all, result.Predictions...)
	}
	return all[len(all)-(end-start):], nil
}
