package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/words"
)

// A viewRequest says which turn the page wants in view. That is called the current turn.
type viewRequest struct {
	filter
	Queue bool    `json:"queue"` // the least certain come first
	Skip  []int64 `json:"skip"`  // turns that the queue should pass over
	At    int64   `json:"at"`    // the current turn so far, if any
	// Move is "first", "next" or "back" among the turns that match the filter, "up" or "down"
	// among all turns, or empty to stay.
	Move string `json:"move"`
}

// A view is what the page shows.
type view struct {
	overview
	At           int64            `json:"at"`    // the current turn, or 0 if no turn matches
	Ended        bool             `json:"ended"` // there was nowhere to move to
	Conversation conversationView `json:"conversation"`
	Turns        []turnView       `json:"turns"`   // the current turn and its neighbours
	Matches      int              `json:"matches"` // how many turns match the filter
	Coming       []turnView       `json:"coming"`  // the next of those
}

type conversationView struct {
	ID     int64  `json:"id"`
	Name   string `json:"name"`
	Source string `json:"source"`
	Size   int    `json:"size"`  // in turns
	Given  int    `json:"given"` // how many of those a person tagged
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
	Tag        int64   `json:"tag"` // 0 if the project has no tag for the label
	Label      string  `json:"label"`
	Confidence float32 `json:"confidence"`
}

func newSuggestion(s score, tagIDs project.TagIDs) *suggestion {
	return &suggestion{Tag: tagIDs.Of(s.label), Label: s.label, Confidence: s.confidence}
}

const (
	shownNeighbours   = 8 // on each side of the current turn
	shownComing       = 6
	shownTextBytes    = 600 // of any turn but the current one
	shownSpeakerBytes = 100
)

// noTurn stands for a turn's index where there is none. It comes before every turn.
const noTurn = -1

func (w *Workspace) view(_ context.Context, request viewRequest) (view, error) {
	return locked(w, func() (view, error) { return w.buildView(request), nil })
}

// buildView makes the requested move, and returns what the page shows: the current turn, its
// neighbours and the next matches. It also points a slow model at the turns in view.
func (w *Workspace) buildView(request viewRequest) view {
	s := w.state
	matches := w.matches(request.filter)
	current, ended := w.move(request, matches)
	v := view{overview: w.overview(), Ended: ended, Matches: len(matches)}
	if current == noTurn {
		return v
	}
	c := s.ConversationOf(current)
	v.At = s.IDs[current]
	v.Conversation = conversationView{ID: c.ID, Name: c.Name, Source: c.Source, Size: c.End - c.Start, Given: countGiven(s, c)}

	tagIDs := s.TagIDs()
	start := max(c.Start, current-shownNeighbours)
	end := min(c.End, current+shownNeighbours+1)
	w.scoreNext(start, end)
	for turn := start; turn < end; turn++ {
		v.Turns = append(v.Turns, w.showTurn(turn, turn == current, tagIDs))
	}
	for _, turn := range w.coming(request, matches, current, shownComing) {
		v.Coming = append(v.Coming, w.showTurn(turn, false, tagIDs))
	}
	return v
}

// scoreNext moves the background's cursor to the first stale turn from start up to end, so that a
// slow model scores the turns on the page first. A quick model needs no such help.
func (w *Workspace) scoreNext(start, end int) {
	if w.modelIsQuick() {
		return
	}
	for turn := start; turn < end; turn++ {
		if w.stale(turn) {
			w.cursor = turn
			return
		}
	}
}

// move returns the index of the current turn after the request's move. If there is nowhere to move
// to, it stays and reports ended. If request.At names no turn, it goes to the first match, or to
// noTurn if there is none.
func (w *Workspace) move(request viewRequest, matches []int) (current int, ended bool) {
	current, found := w.state.Find(request.At)
	if !found || request.Move == "first" {
		return w.nextMatch(request, matches, noTurn), false
	}
	to := noTurn
	switch request.Move {
	case "":
		return current, false
	case "next":
		to = w.nextMatch(request, matches, current)
	case "back":
		if i, _ := slices.BinarySearch(matches, current); i > 0 {
			to = matches[i-1]
		}
	case "up":
		to = current - 1
	case "down":
		to = current + 1
	}
	if to < 0 || to >= len(w.state.Turns) {
		return current, true
	}
	return to, false
}

// nextMatch returns the match to show after the current turn, or noTurn if there is none.
func (w *Workspace) nextMatch(request viewRequest, matches []int, current int) int {
	next := w.coming(request, matches, current, 1)
	if len(next) == 0 {
		return noTurn
	}
	return next[0]
}

// coming returns up to n matches to show after the current turn: the least certain if the request
// is for the queue, and otherwise the next in order.
func (w *Workspace) coming(request viewRequest, matches []int, current, n int) []int {
	var next []int
	if request.Queue {
		next = w.leastCertain(matches, request.Skip, n+1)
		next = slices.DeleteFunc(next, func(turn int) bool { return turn == current })
	} else {
		i, _ := slices.BinarySearch(matches, current+1)
		next = matches[i:]
	}
	return next[:min(n, len(next))]
}

// showTurn returns a turn as the page shows it, with a suggestion unless a person has tagged it. A
// quick model suggests afresh and gives its reasons; otherwise the stored score is used.
func (w *Workspace) showTurn(turn int, wholeText bool, tagIDs project.TagIDs) turnView {
	s := w.state
	t := newTurnView(s, turn)
	if wholeText {
		t.Pieces = []string{s.Turns[turn].Text}
	}
	if t.Mark.Given() {
		return t
	}
	scored := w.scores[turn]
	if model, ok := w.suggester().(explainer); ok {
		if p, err := model.Explain(s.Before(turn), s.Turns[turn]); err == nil { // the background reports a failure
			scored = newScore(p, w.modelVersion)
			t.Pieces = words.Highlight(t.Pieces[0], nGrams(p.Evidence))
		}
	}
	if scored.label != "" {
		t.Suggestion = newSuggestion(scored, tagIDs)
	}
	return t
}

func newTurnView(s *project.State, turn int) turnView {
	u := s.Turns[turn]
	return turnView{
		ID:      s.IDs[turn],
		Number:  1 + turn - s.ConversationOf(turn).Start,
		Speaker: clip(u.Speaker, shownSpeakerBytes),
		Pieces:  []string{clip(u.Text, shownTextBytes)},
		Mark:    s.Marks[turn],
	}
}

func nGrams(evidence []erc.Evidence) []string {
	var phrases []string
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
