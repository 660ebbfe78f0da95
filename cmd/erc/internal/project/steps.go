package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// keptSteps is how many can be undone.
const keptSteps = 1000

// A Change takes a turn's mark, or a tag, from one value to another. The zero value is absence.
type Change[T comparable] struct {
	ID   int64 `json:"id"`
	From T     `json:"from,omitzero"`
	To   T     `json:"to,omitzero"`
}

// A step is changes that are made and undone together.
type step struct {
	Tags  []Change[Tag]  `json:"tags,omitempty"`
	Marks []Change[Mark] `json:"marks,omitempty"`
}

// A StepName describes what Undo or Redo would do. Its ID is 0 if there is nothing.
type StepName struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// Mark changes the marks of turns, all or none, as one step. A change that has already
// been made does nothing, so a caller that got no answer can try again.
func (p *Project) Mark(changes ...Change[Mark]) error {
	s := p.state
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change[Mark]) bool {
		turn, found := s.Find(c.ID)
		return found && s.Marks[turn] == c.To
	})
	if len(changes) == 0 {
		return nil
	}
	name := "tag as " + s.Tag(changes[0].To.Tag).Name
	if changes[0].To.Accepted {
		name = fmt.Sprintf("accept suggestions (%d)", len(changes))
	} else if changes[0].To.Tag == 0 {
		name = "clear a tag"
	}
	return p.do(name, step{Marks: changes})
}

func (p *Project) do(name string, st step) error {
	changes, _ := json.Marshal(st) // numbers and strings cannot fail
	return p.apply(st, func(tx *batch) {
		tx.exec("DELETE FROM steps WHERE undone = 1")
		tx.exec("INSERT INTO steps (name, changes) VALUES (?, ?)", name, string(changes))
		tx.exec("DELETE FROM steps WHERE id <= (SELECT id FROM steps ORDER BY id DESC LIMIT 1 OFFSET ?)", keptSteps)
	})
}

// Undo takes back the last step, which the caller names to show that it has seen it. It
// returns the id of the turn that changed, if there was just one.
func (p *Project) Undo(id int64) (turn int64, _ error) { return p.replay(id, p.state.Undo, true) }

// Redo is the reverse of Undo.
func (p *Project) Redo(id int64) (turn int64, _ error) { return p.replay(id, p.state.Redo, false) }

func (p *Project) replay(id int64, next StepName, undo bool) (turn int64, _ error) {
	if next.ID == 0 {
		return 0, errors.New("there is no step to take")
	} else if id != next.ID {
		return 0, fmt.Errorf("%w, so the next step is now %q", ErrConflict, next.Name)
	}
	var changes []byte
	var st step
	if err := errors.Join(p.db.QueryRow("SELECT changes FROM steps WHERE id = ?", id).Scan(&changes), json.Unmarshal(changes, &st)); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrStorage, err)
	}
	st.Marks = slices.DeleteFunc(st.Marks, func(c Change[Mark]) bool {
		_, found := p.state.Find(c.ID)
		return !found
	})
	if undo {
		reverse(st.Tags)
		reverse(st.Marks)
	}
	if len(st.Marks) == 1 {
		turn = st.Marks[0].ID
	}
	return turn, p.apply(st, func(tx *batch) { tx.exec("UPDATE steps SET undone = ? WHERE id = ?", undo, id) })
}

func reverse[T comparable](changes []Change[T]) {
	for i, c := range changes {
		changes[i].From, changes[i].To = c.To, c.From
	}
}

func (p *Project) apply(st step, record func(*batch)) error {
	next, err := p.state.after(st)
	if err != nil {
		return err
	}
	return p.change(func(tx *batch) *State {
		tx.write(st)
		record(tx)
		return next
	})
}

// after returns the state that a step leads to, if it starts from this one and breaks no rule.
func (s *State) after(st step) (*State, error) {
	next := *s
	next.Tags, next.Marks, next.Uses = slices.Clone(s.Tags), slices.Clone(s.Marks), maps.Clone(s.Uses)
	for _, c := range st.Tags {
		if err := next.changeTag(c); err != nil {
			return nil, err
		}
	}
	for _, c := range st.Marks {
		turn, found := s.Find(c.ID)
		if !found || next.Marks[turn] != c.From || next.Tag(c.To.Tag).ID != c.To.Tag {
			return nil, ErrConflict
		}
		next.Marks[turn] = c.To
		next.Uses[c.From]--
		next.Uses[c.To]++
	}
	for _, c := range st.Tags {
		if c.To.ID == 0 && next.Uses[Mark{Tag: c.ID}]+next.Uses[Mark{c.ID, true}] > 0 {
			return nil, fmt.Errorf("text that was imported since then has the tag %q", c.From.Name)
		}
	}
	return &next, checkTags(next.Tags)
}

func (b *batch) write(st step) {
	for _, c := range st.Tags {
		if t := c.To; t.ID != 0 {
			b.exec("INSERT INTO tags VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET name = ?2, colour = ?3, key = ?4", t.ID, t.Name, t.Colour, t.Key)
		}
	}
	for _, c := range st.Marks {
		b.exec("UPDATE utterances SET tag = nullif(?, 0), accepted = ? WHERE id = ?", c.To.Tag, c.To.Accepted, c.ID)
	}
	for _, c := range st.Tags {
		if c.To.ID == 0 {
			b.exec("DELETE FROM tags WHERE id = ?", c.ID)
		}
	}
}
