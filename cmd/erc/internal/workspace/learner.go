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

// cats is the setting of the CATS tagger, as a method's name.
const cats = "cats"

func settings(method string) (ngram.Settings, error) {
	s := ngram.Settings{Method: ngram.Method(method), Seed: 1}
	if method == cats {
		s.Method, s.Order = ngram.Naive, 2
	}
	return s, s.Check()
}

// A learner is an n-gram model of a person's tags.
type learner struct {
	*ngram.Model
	knows    *project.State
	patience int // how many more changes it takes before it is trained afresh
}

var errTooFew = errors.New("training needs your own examples of at least two tags")

func canTrain(s *project.State) error {
	first := slices.IndexFunc(s.Marks, project.Mark.Given)
	if first < 0 || !slices.ContainsFunc(s.Marks, func(m project.Mark) bool { return m.Given() && m != s.Marks[first] }) {
		return errTooFew
	}
	return nil
}

// lessons is the state's corpus without the turns that an n-gram model would not read, which
// are most of them. turns says which turn each labelled utterance is.
func lessons(s *project.State) (corpus []erc.Conversation, turns []int) {
	for _, c := range s.Conversations {
		var kept []erc.Utterance
		for turn := c.Start; turn < c.End; turn++ {
			if s.Marks[turn].Given() {
				kept, turns = append(kept, s.Utterance(turn)), append(turns, turn)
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

func (w *Workspace) train(ctx context.Context, method string, corpus []erc.Conversation) (*ngram.Model, error) {
	s, err := settings(method)
	if err != nil {
		return nil, err
	}
	w.heavy.Lock()
	defer w.heavy.Unlock()
	if countLabelled(corpus...) > 50_000 { // the last such model, and this one's growth, would double the memory
		runtime.GC()
		defer debug.SetGCPercent(debug.SetGCPercent(20))
	}
	return ngram.Train(ctx, s, corpus, nil)
}

// retrain is called with the lock, and lets go of it meanwhile.
func (w *Workspace) retrain(ctx context.Context) {
	s := w.state
	l, err := &learner{knows: s}, canTrain(s)
	if err == nil {
		w.unlocked(func() {
			corpus, turns := lessons(s)
			l.patience = len(turns) / 50
			l.Model, err = w.train(ctx, s.Method, corpus)
		})
	}
	if s.Method != w.state.Method {
		return
	}
	if w.learner, w.problem, w.due = l, "", false; err != nil {
		w.learner, w.problem, w.due = nil, err.Error(), s != w.state
		w.forgetScores()
		return
	}
	w.version++
	w.teach()
}

// teach has a counting model follow a few changes at once, and notes when it is time to train.
func (w *Workspace) teach() {
	const few = 100
	l, now := w.learner, w.state
	if l == nil || l.knows.Text != now.Text {
		w.due = true
		return
	}
	var changed []int
	was, sameTags := l.knows, slices.Equal(l.knows.Tags, now.Tags)
	for turn := 0; turn < len(now.Marks) && len(changed) <= few; turn++ {
		if (!sameTags || was.Marks[turn] != now.Marks[turn]) && was.Label(turn) != now.Label(turn) {
			changed = append(changed, turn)
		}
	}
	if len(changed) > few {
		w.due = true
		return
	}
	l.knows, l.patience = now, l.patience-len(changed)
	w.due = w.due || l.patience < 0 || !sameTags && changed != nil
	if changed != nil && l.Settings().Method != ngram.Linear {
		for _, turn := range changed {
			w.due = l.correct(was, turn) != nil || w.due
		}
		w.version++
	}
}

func (l *learner) correct(was *project.State, turn int) (err error) {
	before := was.Before(turn)
	if u := was.Utterance(turn); u.Label != "" {
		err = l.Forget(before, u)
	}
	if u := l.knows.Utterance(turn); u.Label != "" && err == nil {
		err = l.Learn(before, u)
	}
	return err
}

// Use chooses what suggests: an n-gram method, which it trains afresh in the background,
// or the starter if method is empty.
func (w *Workspace) Use(method string) error {
	return w.with(func() error {
		if method == "" && w.state.Method == "" {
			return nil
		} else if method == "" {
			return w.project.SetMethod(method)
		}
		if _, err := settings(method); err != nil {
			return err
		} else if err := canTrain(w.state); err != nil {
			return fmt.Errorf("tag some more first: %w", err)
		}
		w.due = true
		return w.project.SetMethod(method)
	})
}
