package workspace

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/ngram"
)

// cats names the setting of CATS, the tagging tool of Chambers, Tetreault and Allen: the
// naive method on single words and pairs of words.
const cats = "cats"

// settingsOf returns the n-gram settings for a method's name, or an error if it is unknown.
func settingsOf(method string) (ngram.Settings, error) {
	s := ngram.Settings{Method: ngram.Method(method), Seed: 1}
	if method == cats {
		s.Method = ngram.Naive
		s.Order = 2
	}
	return s, s.Check()
}

// A learner is an n-gram model of a person's tags.
type learner struct {
	*ngram.Model
	state       *project.State // the last that it was told of
	changesLeft int            // how many more tags may change before it is trained afresh
}

var errTooFew = errors.New("training needs your own examples of at least two tags")

// checkTrainable returns errTooFew unless a person has used at least two different tags.
func checkTrainable(s *project.State) error {
	tagsGiven := 0
	for mark, uses := range s.Uses {
		if mark.Given() && uses > 0 {
			tagsGiven++
		}
	}
	if tagsGiven < 2 {
		return errTooFew
	}
	return nil
}

// trainingExamples returns a corpus of the turns that a person tagged, and those turns' indices.
// The turn before each one is kept too, since that is all the context that an n-gram model reads.
func trainingExamples(s *project.State) (corpus []erc.Conversation, turns []int) {
	for _, c := range s.Conversations {
		var kept []erc.Utterance
		for turn := c.Start; turn < c.End; turn++ {
			if s.Marks[turn].Given() {
				kept = append(kept, s.Utterance(turn))
				turns = append(turns, turn)
			} else if turn+1 < c.End && s.Marks[turn+1].Given() {
				kept = append(kept, s.Turns[turn])
			}
		}
		if kept != nil {
			corpus = append(corpus, erc.Conversation{Utterances: kept})
		}
	}
	return corpus, turns
}

// train trains an n-gram model on the corpus, once any other training has finished. It is called
// without the lock.
func (w *Workspace) train(ctx context.Context, method string, corpus []erc.Conversation) (*ngram.Model, error) {
	settings, err := settingsOf(method)
	if err != nil {
		return nil, err
	}
	w.trainingMu.Lock()
	defer w.trainingMu.Unlock()
	const largeCorpus = 50_000
	if countLabelled(corpus...) > largeCorpus {
		// Otherwise the last such model, and this one's garbage, would double the memory.
		runtime.GC()
		usual := debug.SetGCPercent(20)
		defer debug.SetGCPercent(usual)
	}
	return ngram.Train(ctx, settings, corpus, nil)
}

// newLearner trains the state's method on a person's tags. It is called without the lock.
func (w *Workspace) newLearner(ctx context.Context, s *project.State) (*learner, error) {
	if err := checkTrainable(s); err != nil {
		return nil, err
	}
	corpus, turns := trainingExamples(s)
	model, err := w.train(ctx, s.Method, corpus)
	if err != nil {
		return nil, err
	}
	const percentChanged = 2
	return &learner{Model: model, state: s, changesLeft: len(turns) * percentChanged / 100}, nil
}

// training reports whether the background is training, or is about to.
func (w *Workspace) training() bool { return w.needsTraining && w.state.Method != "" }

// retrain replaces the learner with a newly trained one, or records in w.problem why it could not.
// It lets go of the lock while training, and discards the result if the method changed meanwhile.
func (w *Workspace) retrain(ctx context.Context) {
	s := w.state
	var trained *learner
	var err error
	w.unlocked(func() { trained, err = w.newLearner(ctx, s) })
	if s.Method != w.state.Method {
		return
	}
	if err != nil {
		w.learner = nil
		w.problem = err.Error()
		w.needsTraining = s != w.state // a change meanwhile may have put it right
		w.forgetScores()
		return
	}
	w.learner = trained
	w.problem = ""
	w.needsTraining = false
	w.modelVersion++
	w.updateLearner() // with what was tagged meanwhile
}

// updateLearner teaches the learner the labels that have changed since it last saw the project. It
// asks for retraining if the text or too many labels have changed. The linear method cannot learn
// one turn at a time, so its changes only count towards retraining.
func (w *Workspace) updateLearner() {
	l := w.learner
	if l == nil || l.state.Text != w.state.Text {
		w.needsTraining = true
		return
	}
	old := l.state
	tagsEdited := !slices.Equal(old.Tags, w.state.Tags)
	changed, few := relabelledTurns(old, w.state, tagsEdited)
	if !few {
		w.needsTraining = true
		return
	}
	l.state = w.state
	l.changesLeft -= len(changed)
	if l.changesLeft < 0 || (tagsEdited && len(changed) > 0) {
		w.needsTraining = true
	}
	if len(changed) == 0 || l.Settings().Method == ngram.Linear {
		return
	}
	for _, turn := range changed {
		if err := l.relearn(old, turn); err != nil {
			w.needsTraining = true
		}
	}
	w.modelVersion++
}

// relabelledTurns returns the turns whose labels differ between two states of the same text. If
// there are too many to learn one at a time, it returns nil and false.
func relabelledTurns(old, current *project.State, tagsEdited bool) (turns []int, few bool) {
	const mostTurns = 100
	for turn := range current.Marks {
		mayDiffer := tagsEdited || old.Marks[turn] != current.Marks[turn]
		if !mayDiffer || old.Label(turn) == current.Label(turn) {
			continue
		}
		if len(turns) == mostTurns {
			return nil, false
		}
		turns = append(turns, turn)
	}
	return turns, true
}

// relearn forgets a turn's old label, and learns its new one.
func (l *learner) relearn(old *project.State, turn int) error {
	before := old.Before(turn)
	if u := old.Utterance(turn); u.Label != "" {
		if err := l.Forget(before, u); err != nil {
			return err
		}
	}
	if u := l.state.Utterance(turn); u.Label != "" {
		return l.Learn(before, u)
	}
	return nil
}

// Use chooses what suggests: an n-gram method, which it trains afresh in the background,
// or the starter if method is empty.
func (w *Workspace) Use(method string) error {
	return w.withProject(func() error {
		if method == "" {
			return w.useStarter()
		}
		if _, err := settingsOf(method); err != nil {
			return err
		}
		if err := checkTrainable(w.state); err != nil {
			return fmt.Errorf("tag some more first: %w", err)
		}
		w.needsTraining = true
		return w.project.SetMethod(method)
	})
}

// useStarter makes suggestions come from the starting model again. The project records that as
// having no method.
func (w *Workspace) useStarter() error {
	if w.state.Method == "" {
		return nil
	}
	return w.project.SetMethod("")
}
