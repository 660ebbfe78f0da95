package project

import (
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/erc/erc"
)

// A State is a project at one moment. It is never changed once returned.
type State struct {
	*Text
	Marks []Mark       // for each turn
	Uses  map[Mark]int // how many turns have each
	Tags  []Tag        // by rising id

	Revision   int64
	Secret     string
	Method     string
	Undo, Redo StepName
	lastTag    int64 // the highest id that a tag has had
}

// Text is the conversations. States share it until one is imported or deleted.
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
	sourceID   string
	Start, End int
}

// A Mark is a turn's tag. The zero value is none.
type Mark struct {
	Tag      int64 `json:"tag,omitzero"`
	Accepted bool  `json:"accepted,omitzero"` // a suggestion that was accepted in bulk
}

// Given reports whether a person chose the tag.
func (m Mark) Given() bool { return m.Tag != 0 && !m.Accepted }

// Find returns the place of the turn with an id, or of the next one.
func (t *Text) Find(id int64) (turn int, found bool) { return slices.BinarySearch(t.IDs, id) }

// Around returns the conversation that a turn is in.
func (t *Text) Around(turn int) Conversation {
	return t.Conversations[sort.Search(len(t.Conversations), func(i int) bool { return t.Conversations[i].End > turn })]
}

// Before returns the previous turn of the same conversation, or nil.
func (t *Text) Before(turn int) *erc.Utterance {
	if turn == t.Around(turn).Start {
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
func (s *State) Corpus() (corpus []erc.Conversation) {
	for _, c := range s.Conversations {
		turns := make([]erc.Utterance, c.End-c.Start)
		for i := range turns {
			turns[i] = s.Utterance(c.Start + i)
		}
		corpus = append(corpus, erc.Conversation{ID: c.Name, Utterances: turns})
	}
	return corpus
}

func (b *batch) load() *State {
	s := &State{Text: &Text{}, Uses: map[Mark]int{}}
	var tag Tag
	b.each("SELECT id, name, colour, key FROM tags ORDER BY id", func() { s.Tags = append(s.Tags, tag) }, &tag.ID, &tag.Name, &tag.Colour, &tag.Key)

	var c Conversation
	var turns int
	b.each(`SELECT id, name, source, source_id, (SELECT count(*) FROM utterances WHERE conversation = c.id) FROM conversations c ORDER BY id`, func() {
		c.Start, c.End = c.End, c.End+turns
		s.Conversations = append(s.Conversations, c)
	}, &c.ID, &c.Name, &c.Source, &c.sourceID, &turns)

	s.Turns, s.IDs, s.Marks = make([]erc.Utterance, 0, c.End), make([]int64, 0, c.End), make([]Mark, 0, c.End)
	var u erc.Utterance
	var id int64
	var at string
	var mark Mark
	b.each("SELECT id, speaker, text, message_id, time, coalesce(tag, 0), accepted FROM utterances ORDER BY id", func() {
		if u.Time = (time.Time{}); at != "" {
			u.Time, _ = time.Parse(time.RFC3339Nano, at) // one past the year 9999 is left out
		}
		s.Turns, s.IDs, s.Marks = append(s.Turns, u), append(s.IDs, id), append(s.Marks, mark)
		s.Uses[mark]++
	}, &id, &u.Speaker, &u.Text, &u.ID, &at, &mark.Tag, &mark.Accepted)
	if b.err == nil && len(s.Turns) != c.End {
		b.err = errors.New("it has utterances of no conversation")
	}
	b.loadSummary(s)
	return s
}

// loadSummary reads the fields that cost the same however large the project is.
func (b *batch) loadSummary(s *State) {
	s.Undo, s.Redo = StepName{}, StepName{}
	b.each("SELECT revision, secret, method FROM project", nil, &s.Revision, &s.Secret, &s.Method)
	b.each("SELECT seq FROM sqlite_sequence WHERE name = 'tags'", nil, &s.lastTag)
	b.each("SELECT id, name FROM steps WHERE NOT undone ORDER BY id DESC LIMIT 1", nil, &s.Undo.ID, &s.Undo.Name)
	b.each("SELECT id, name FROM steps WHERE undone ORDER BY id LIMIT 1", nil, &s.Redo.ID, &s.Redo.Name)
}
