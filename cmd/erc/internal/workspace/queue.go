package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/words"
)

// A filter picks turns. Its zero fields pick all.
type filter struct {
	Search  string `json:"search"`
	Speaker string `json:"speaker"`
	Tag     int64  `json:"tag"`   // given, accepted or suggested
	State   string `json:"state"` // one of the states
}

// The states of a turn.
const (
	given    = "given"
	accepted = "accepted"
	untagged = "untagged"
)

func stateOf(m project.Mark) string {
	switch {
	case m.Accepted:
		return accepted
	case m.Tag != 0:
		return given
	}
	return untagged
}

// matches returns the turns that a filter picks, in order, in memory that the next call reuses.
func (w *Workspace) matches(f filter) []int {
	s, search, speaker := w.state, words.Fold(strings.TrimSpace(f.Search)), strings.TrimSpace(f.Speaker)
	if search != "" && w.folded == nil {
		w.folded = make([]string, len(s.Turns))
		parallel.Each(len(s.Turns), 1024, func(turn int) { w.folded[turn] = words.Fold(s.Turns[turn].Text) })
	}
	turns, name := w.matched[:0], s.Tag(f.Tag).Name
	for turn, m := range s.Marks {
		if (f.State == "" || f.State == stateOf(m)) &&
			(f.Tag == 0 || f.Tag == m.Tag || m.Tag == 0 && strings.EqualFold(w.scores[turn].label, name)) &&
			(speaker == "" || strings.EqualFold(s.Turns[turn].Speaker, speaker)) &&
			(search == "" || strings.Contains(w.folded[turn], search)) {
			turns = append(turns, turn)
		}
	}
	w.matched = turns
	return turns
}

// queue returns the n least certain of some turns that no person has tagged and that are not
// to be skipped. Those with no score yet come last, in order.
func (w *Workspace) queue(turns []int, skip []int64, n int) (least []int) {
	certainty := func(turn int) float32 {
		if w.scores[turn].label == "" {
			return 2
		}
		return w.scores[turn].certainty
	}
	slices.Sort(skip)
	for _, turn := range turns {
		if w.state.Marks[turn].Given() || len(least) == n && certainty(turn) >= certainty(least[n-1]) {
			continue
		}
		if _, skipped := slices.BinarySearch(skip, w.state.IDs[turn]); !skipped {
			i, _ := slices.BinarySearchFunc(least, turn, func(a, b int) int { return cmp.Or(cmp.Compare(certainty(a), certainty(b)), a-b) })
			least = slices.Insert(least, i, turn)[:min(n, len(least)+1)]
		}
	}
	return least
}
