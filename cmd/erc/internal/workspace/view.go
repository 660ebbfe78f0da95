package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/words"
)

// A look says which turn the page wants in view.
type look struct {
	filter
	Queue bool    `json:"queue"` // the least certain come first
	Skip  []int64 `json:"skip"`  // turns that the queue should pass over
	At    int64   `json:"at"`    // the turn in view now, if any
	Move  string  `json:"move"`  // empty to stay; or first, next or back, among those that match; or up or down
}

// A view is what the page shows. Its At is 0 if no turn matches.
type view struct {
	overview
	At           int64        `json:"at"`
	Ended        bool         `json:"ended"` // there was nowhere to move to
	Conversation conversation `json:"conversation"`
	Turns        []turnView   `json:"turns"`
	Matches      int          `json:"matches"`
	Coming       []turnView   `json:"coming"`
}

type turnView struct {
	ID         int64        `json:"id"`
	Number     int          `json:"number"` // in its conversation, from 1
	Speaker    string       `json:"speaker"`
	Pieces     []string     `json:"pieces"` // of its text; every second one is a reason for the suggestion
	Mark       project.Mark `json:"mark"`
	Suggestion *suggestion  `json:"suggestion,omitempty"`
}

type suggestion struct {
	Tag        int64   `json:"tag"` // 0 if the project has none of that name
	Label      string  `json:"label"`
	Confidence float32 `json:"confidence"`
}

// How many turns are shown before and after the one in view, how many of those to come, and
// how many bytes of any but the one in view.
const shownAround, shownComing, shownBytes = 8, 6, 600

func (w *Workspace) view(_ context.Context, l look) (v view, err error) {
	err = w.with(func() error {
		s, matches, named := w.state, w.matches(l.filter), w.state.Named()
		at, ended := w.move(l, matches)
		if v = (view{overview: w.overview(), Ended: ended, Matches: len(matches)}); at < 0 {
			return nil
		}
		c := s.Around(at)
		v.At, v.Conversation = s.IDs[at], w.describe(c)
		for turn := min(c.End-1, at+shownAround); turn >= max(c.Start, at-shownAround); turn-- {
			if !w.quick() && w.stale(turn) {
				w.cursor = turn
			}
			v.Turns = append(v.Turns, w.show(turn, turn == at, named))
		}
		slices.Reverse(v.Turns)
		for _, turn := range w.coming(l, matches, at, shownComing) {
			v.Coming = append(v.Coming, w.show(turn, false, named))
		}
		return nil
	})
	return v, err
}

// move returns the turn to show, or -1.
func (w *Workspace) move(l look, matches []int) (at int, ended bool) {
	at, found := w.state.Find(l.At)
	var to []int
	switch {
	case !found || l.Move == "first":
		return append(w.coming(l, matches, -1, 1), -1)[0], false
	case l.Move == "next":
		to = w.coming(l, matches, at, 1)
	case l.Move == "back":
		i, _ := slices.BinarySearch(matches, at)
		to = matches[max(0, i-1):i]
	case l.Move == "up" && at > 0:
		to = []int{at - 1}
	case l.Move == "down" && at+1 < len(w.state.Turns):
		to = []int{at + 1}
	}
	if len(to) == 0 {
		return at, l.Move != ""
	}
	return to[0], false
}

// coming returns up to n of the matches that follow a turn.
func (w *Workspace) coming(l look, matches []int, at, n int) []int {
	if l.Queue {
		least := slices.DeleteFunc(w.queue(matches, l.Skip, n+1), func(turn int) bool { return turn == at })
		return least[:min(n, len(least))]
	}
	i, _ := slices.BinarySearch(matches, at+1)
	return matches[i:min(i+n, len(matches))]
}

// show rescores a turn if that is quick.
func (w *Workspace) show(turn int, whole bool, named func(string) int64) turnView {
	s := w.state
	t, opinion := plainView(s, turn), w.scores[turn]
	if whole {
		t.Pieces = []string{s.Turns[turn].Text}
	}
	if model, ok := w.suggester().(explainer); ok && !t.Mark.Given() {
		if p, err := model.Explain(s.Before(turn), s.Turns[turn]); err == nil { // the background reports a failure
			opinion, t.Pieces = newScore(p, w.version), words.Highlight(t.Pieces[0], nGrams(p.Evidence))
		}
	}
	if opinion.label != "" && !t.Mark.Given() {
		t.Suggestion = &suggestion{named(opinion.label), opinion.label, opinion.confidence}
	}
	return t
}

func plainView(s *project.State, turn int) turnView {
	u := s.Turns[turn]
	return turnView{s.IDs[turn], 1 + turn - s.Around(turn).Start, clip(u.Speaker, 100), []string{clip(u.Text, shownBytes)}, s.Marks[turn], nil}
}

func nGrams(evidence []erc.Evidence) (phrases []string) {
	for _, e := range evidence {
		if e.Kind == erc.NGram {
			phrases = append(phrases, e.Text)
		}
	}
	return phrases
}

func clip(text string, size int) string {
	if len(text) > size {
		return strings.ToValidUTF8(text[:size], "") + "…"
	}
	return text
}

// An overview is what every part of the page shows of the project.
type overview struct {
	Name string           `json:"name"`
	Tags []tagCount       `json:"tags"`
	Undo project.StepName `json:"undo"`
	Redo project.StepName `json:"redo"`
	Size int              `json:"size"` // turns
	counts

	Method   string   `json:"method"`
	Starter  []string `json:"starter"` // its labels
	Training bool     `json:"training"`
	Unscored int      `json:"unscored"` // turns that the background has yet to score
	Problem  string   `json:"problem"`
}

type counts struct {
	Given    int `json:"given"`
	Accepted int `json:"accepted"`
}

type tagCount struct {
	project.Tag
	counts
}

func (w *Workspace) overview() overview {
	s := w.state
	o := overview{
		Name: filepath.Base(w.path), Tags: make([]tagCount, len(s.Tags)), Undo: s.Undo, Redo: s.Redo, Size: len(s.Turns),
		Method: s.Method, Starter: w.starter.Labels(), Training: w.training(), Problem: w.problem,
	}
	for turn := range s.Marks {
		if w.problem == "" && w.stale(turn) {
			o.Unscored++
		}
	}
	for i, t := range s.Tags {
		n := counts{s.Uses[project.Mark{Tag: t.ID}], s.Uses[project.Mark{Tag: t.ID, Accepted: true}]}
		o.Tags[i], o.Given, o.Accepted = tagCount{t, n}, o.Given+n.Given, o.Accepted+n.Accepted
	}
	return o
}
