package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/erc/erc/cmd/erc/internal/project"
	"github.com/erc/erc/internal/parallel"
	"github.com/erc/erc/internal/words"
)

// A filter picks turns. A field that is zero rules out none.
type filter struct {
	Search  string `json:"search"`
	Speaker string `json:"speaker"`
	Tag     int64  `json:"tag"`   // given, accepted or suggested
	State   string `json:"state"` // given, accepted or untagged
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

// matches returns the indices of the turns that a filter picks, in order. The next call overwrites
// the slice.
func (w *Workspace) matches(f filter) []int {
	s := w.state
	search := words.Fold(strings.TrimSpace(f.Search))
	if search != "" {
		w.prepareSearch()
	}
	speaker := strings.TrimSpace(f.Speaker)
	tag := s.Tag(f.Tag)

	turns := w.matchBuffer[:0]
	for turn, mark := range s.Marks {
		if f.State != "" && f.State != stateOf(mark) {
			continue
		}
		if f.Tag != 0 && f.Tag != mark.Tag && !w.isSuggested(turn, tag) {
			continue
		}
		if speaker != "" && !strings.EqualFold(s.Turns[turn].Speaker, speaker) {
			continue
		}
		if search != "" && !strings.Contains(w.searchTexts[turn], search) {
			continue
		}
		turns = append(turns, turn)
	}
	w.matchBuffer = turns
	return turns
}

// isSuggested reports whether a turn is untagged and the model suggests this tag for it.
func (w *Workspace) isSuggested(turn int, tag project.Tag) bool {
	return w.state.Marks[turn].Tag == 0 && strings.EqualFold(w.scores[turn].label, tag.Name)
}

// prepareSearch fills w.searchTexts with each turn's folded text, unless that is done already.
func (w *Workspace) prepareSearch() {
	if w.searchTexts != nil {
		return
	}
	turns := w.state.Turns
	w.searchTexts = make([]string, len(turns))
	parallel.Each(len(turns), 1024, func(turn int) { w.searchTexts[turn] = words.Fold(turns[turn].Text) })
}

// leastCertain returns the n turns with the lowest margins, lowest first. It leaves out
// those that a person has tagged, and those whose ids are in skip.
func (w *Workspace) leastCertain(turns []int, skip []int64, n int) []int {
	slices.Sort(skip)
	var least []int
	for _, turn := range turns {
		if w.state.Marks[turn].Given() {
			continue
		}
		if len(least) == n && w.margin(turn) >= w.margin(least[n-1]) {
			continue
		}
		if _, skipped := slices.BinarySearch(skip, w.state.IDs[turn]); skipped {
			continue
		}
		i, _ := slices.BinarySearchFunc(least, turn, w.compareMargins)
		least = slices.Insert(least, i, turn)
		least = least[:min(n, len(least))]
	}
	return least
}

// margin returns how far a turn's likeliest label leads the second. A turn with no score yet gets
// more than any real margin, so that it comes last in the queue.
func (w *Workspace) margin(turn int) float32 {
	if w.scores[turn].label == "" {
		return 2
	}
	return w.scores[turn].margin
}

// compareMargins orders two turns by margin, lowest first, and by position if they tie.
func (w *Workspace) compareMargins(a, b int) int {
	return cmp.Or(cmp.Compare(w.margin(a), w.margin(b)), cmp.Compare(a, b))
}
