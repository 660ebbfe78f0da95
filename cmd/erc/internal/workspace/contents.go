package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/erc/erc/cmd/erc/internal/project"
)

// contents lists what a project's text came from, and who speaks in it.
type contents struct {
	Sources  []source `json:"sources"`
	Speakers []string `json:"speakers"` // the commonest
}

// A source is an imported file.
type source struct {
	Name  string `json:"name"`
	First int64  `json:"first"` // the id of its first turn
	Size  int    `json:"size"`  // in turns
	Given int    `json:"given"` // how many of those a person tagged
}

func (w *Workspace) contents(context.Context, struct{}) (contents, error) {
	return locked(w, func() (contents, error) {
		return contents{Sources: sourcesOf(w.state), Speakers: commonestSpeakers(w.state)}, nil
	})
}

// sourcesOf returns the imported files in the order of their import, each with its counts of turns.
func sourcesOf(s *project.State) []source {
	var sources []source
	indices := map[string]int{}
	for _, c := range s.Conversations {
		i, seen := indices[c.Source]
		if !seen {
			i = len(sources)
			indices[c.Source] = i
			sources = append(sources, source{Name: c.Source, First: s.IDs[c.Start]})
		}
		sources[i].Size += c.End - c.Start
		sources[i].Given += countGiven(s, c)
	}
	return sources
}

func countGiven(s *project.State, c project.Conversation) int {
	n := 0
	for _, mark := range s.Marks[c.Start:c.End] {
		if mark.Given() {
			n++
		}
	}
	return n
}

func commonestSpeakers(s *project.State) []string {
	const listed = 200
	turns := map[string]int{}
	for _, u := range s.Turns {
		if u.Speaker != "" {
			turns[u.Speaker]++
		}
	}
	speakers := slices.SortedFunc(maps.Keys(turns), func(a, b string) int {
		return cmp.Or(cmp.Compare(turns[b], turns[a]), cmp.Compare(a, b))
	})
	return speakers[:min(len(speakers), listed)]
}
