package project

import (
	"slices"
	"sort"

	"github.com/erc/erc"
)

// A State is a project at one moment. It is never changed once returned.
type State struct {
	*Text
	Marks []Mark       // for each turn
	Uses  map[Mark]int // how many turns have each mark
	Tags  []Tag        // by rising id

	Revision   int64  // rises with each change
	Secret     string // what the page must send with each call
	Method     string // that makes the suggestions; empty before any training
	Undo, Redo StepName
	lastTagID  int64 // the highest id that a tag has had
}

// Text is the conversations. States share it until one is imported or deleted.
// A turn is known by its index in Turns, which a deletion changes, or by its id, which lasts.
type Text struct {
	Conversations []Conversation
	Turns         []erc.Utterance // of them all, in order, with no labels
	IDs           []int64         // of the turns, rising
}

// A Conversation is the turns from Start up to End.
type Conversation struct {
	ID         int64
	Name       string // unique in the project
	Source     string // the file that it came from
	sourceID   string // its id in that file
	Start, End int
}

// A Mark is a turn's tag. The zero value is none.
type Mark struct {
	Tag      int64 `json:"tag,omitzero"`
	Accepted bool  `json:"accepted,omitzero"` // a suggestion that was accepted in bulk
}

// Given reports whether a person chose the tag.
func (m Mark) Given() bool { return m.Tag != 0 && !m.Accepted }

// Find returns the index of the turn with an id.
func (t *Text) Find(id int64) (turn int, found bool) { return slices.BinarySearch(t.IDs, id) }

// ConversationOf returns the conversation that a turn is in.
func (t *Text) ConversationOf(turn int) Conversation {
	i := sort.Search(len(t.Conversations), func(i int) bool { return t.Conversations[i].End > turn })
	return t.Conversations[i]
}

// Before returns the previous turn of the same conversation, or nil.
func (t *Text) Before(turn int) *erc.Utterance {
	if turn == t.ConversationOf(turn).Start {
		return nil
	}
	return &t.Turns[turn-1]
}

// Label returns the name of the tag that a person gave a turn, if any.
func (s *State) Label(turn int) string {
	if !s.Marks[turn].Given() {
		return ""
	}
	return s.Tag(s.Marks[turn].Tag).Name
}

// Utterance returns a turn with its Label.
func (s *State) Utterance(turn int) erc.Utterance {
	u := s.Turns[turn]
	u.Label = s.Label(turn)
	return u
}

// Corpus returns the conversations, labelled with a person's tags alone.
func (s *State) Corpus() []erc.Conversation {
	var corpus []erc.Conversation
	for _, c := range s.Conversations {
		turns := make([]erc.Utterance, c.End-c.Start)
		for i := range turns {
			turns[i] = s.Utterance(c.Start + i)
		}
		corpus = append(corpus, erc.Conversation{ID: c.Name, Utterances: turns})
	}
	return corpus
}
