package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// keptSteps is how many steps can be undone.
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
	var name string
	switch first := changes[0].To; {
	case first.Accepted:
		name = fmt.Sprintf("accept suggestions (%d)", len(changes))
	case first.Tag == 0:
		name = "clear a tag"
	default:
		name = "tag as " + s.Tag(first.Tag).Name
	}
	return p.do(name, step{Marks: changes})
}

// do applies a new step and records it under name, so that it can be undone. It drops the steps
// that could have been redone, and all but the latest keptSteps.
func (p *Project) do(name string, st step) error {
	encoded, err := json.Marshal(st)
	if err != nil {
		return err
	}
	return p.apply(st, func(tx *transaction) error {
		if err := tx.exec("DELETE FROM steps WHERE undone = 1"); err != nil {
			return err
		}
		if err := tx.exec("INSERT INTO steps (name, changes) VALUES (?, ?)", name, string(encoded)); err != nil {
			return err
		}
		return tx.exec("DELETE FROM steps WHERE id <= (SELECT id FROM steps ORDER BY id DESC LIMIT 1 OFFSET ?)", keptSteps)
	})
}

// Undo takes back the last step. It returns ErrConflict unless stepID names that step, so a caller
// cannot undo one that it has not seen. It returns the id of the turn that changed, if there was
// just one.
func (p *Project) Undo(stepID int64) (turnID int64, err error) {
	return p.replay(stepID, p.state.Undo, true)
}

// Redo is the reverse of Undo.
func (p *Project) Redo(stepID int64) (turnID int64, err error) {
	return p.replay(stepID, p.state.Redo, false)
}

// replay undoes or redoes the step next, provided that stepID names it. It returns the id of the
// turn that changed, if there was just one.
func (p *Project) replay(stepID int64, next StepName, undo bool) (turnID int64, err error) {
	if next.ID == 0 {
		return 0, errors.New("there is no step to take")
	}
	if stepID != next.ID {
		return 0, fmt.Errorf("%w, so the next step is now %q", ErrConflict, next.Name)
	}
	st, err := p.readStep(stepID)
	if err != nil {
		return 0, storageError(err)
	}
	// Some of its turns may have been deleted since.
	st.Marks = slices.DeleteFunc(st.Marks, func(c Change[Mark]) bool {
		_, found := p.state.Find(c.ID)
		return !found
	})
	if undo {
		invert(st.Tags)
		invert(st.Marks)
	}
	err = p.apply(st, func(tx *transaction) error {
		return tx.exec("UPDATE steps SET undone = ? WHERE id = ?", undo, stepID)
	})
	if err != nil {
		return 0, err
	}
	if len(st.Marks) != 1 {
		return 0, nil
	}
	return st.Marks[0].ID, nil
}

func (p *Project) readStep(id int64) (step, error) {
	var encoded []byte
	if err := p.db.QueryRow("SELECT changes FROM steps WHERE id = ?", id).Scan(&encoded); err != nil {
		return step{}, err
	}
	var st step
	err := json.Unmarshal(encoded, &st)
	return st, err
}

func invert[T comparable](changes []Change[T]) {
	for i, c := range changes {
		changes[i] = Change[T]{ID: c.ID, From: c.To, To: c.From}
	}
}

// apply makes a step's changes, and updates the history in the same transaction.
func (p *Project) apply(st step, updateHistory func(*transaction) error) error {
	next, err := p.state.after(st)
	if err != nil {
		return err
	}
	return p.change(func(tx *transaction) (*State, error) {
		if err := tx.writeStep(st); err != nil {
			return nil, err
		}
		if err := updateHistory(tx); err != nil {
			return nil, err
		}
		return next, nil
	})
}

// after returns the state that a step would lead to, leaving s as it is. It returns ErrConflict if
// the step does not start from s, and another error if it would remove a tag that is in use or
// leave the tags invalid.
func (s *State) after(st step) (*State, error) {
	next := *s
	next.Tags = slices.Clone(s.Tags)
	next.Marks = slices.Clone(s.Marks)
	next.Uses = maps.Clone(s.Uses)
	for _, c := range st.Tags {
		if err := next.changeTag(c); err != nil {
			return nil, err
		}
	}
	for _, c := range st.Marks {
		turn, found := s.Find(c.ID)
		if !found || next.Marks[turn] != c.From || !next.hasTagOrNone(c.To.Tag) {
			return nil, ErrConflict
		}
		next.Marks[turn] = c.To
		next.Uses[c.From]--
		next.Uses[c.To]++
	}
	for _, c := range st.Tags {
		removed := c.To.ID == 0
		uses := next.Uses[Mark{Tag: c.ID}] + next.Uses[Mark{Tag: c.ID, Accepted: true}]
		if removed && uses > 0 {
			return nil, fmt.Errorf("text that was imported since then has the tag %q", c.From.Name)
		}
	}
	if err := checkTags(next.Tags); err != nil {
		return nil, err
	}
	return &next, nil
}

// writeStep makes a step's changes in the file. It writes new and edited tags, then which
// turns have which tags, and deletes tags last, so that no turn ever refers to a missing tag.
func (t *transaction) writeStep(st step) error {
	var deletedTags []int64
	for _, c := range st.Tags {
		if c.To.ID == 0 { // a change to the zero Tag is a deletion
			deletedTags = append(deletedTags, c.ID)
			continue
		}
		const upsert = "INSERT INTO tags VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET name = ?2, colour = ?3, key = ?4"
		if err := t.exec(upsert, c.To.ID, c.To.Name, c.To.Colour, c.To.Key); err != nil {
			return err
		}
	}
	for _, c := range st.Marks {
		if err := t.exec("UPDATE utterances SET tag = nullif(?, 0), accepted = ? WHERE id = ?", c.To.Tag, c.To.Accepted, c.ID); err != nil {
			return err
		}
	}
	for _, id := range deletedTags {
		if err := t.exec("DELETE FROM tags WHERE id = ?", id); err != nil {
			return err
		}
	}
	return nil
}
