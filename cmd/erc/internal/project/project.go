// Package project keeps a tagging project in one SQLite file: its text, its tags, and the
// steps that can be undone. A change that has returned is on disk.
package project

import (
	"database/sql"
	"errors"
	"fmt"
)

// A Project is an open file. It is not safe for concurrent use, but its states are.
type Project struct {
	db    *sql.DB
	state *State
}

var (
	// ErrConflict refuses a change that was made from an outdated view.
	ErrConflict = errors.New("it was changed in another tab or window")
	// ErrStorage is a fault of the file or the disk. The same call may work later.
	ErrStorage = errors.New("the project file could not be read or written")
	// ErrLabels refuses an import whose labels are too many or too long to be tags.
	ErrLabels = errors.New("the labels cannot become tags")
)

// Close releases the file. Every change is on disk already.
func (p *Project) Close() error { return p.db.Close() }

// State returns the project as of the last change or Refresh.
func (p *Project) State() *State { return p.state }

// Refresh reads the file again if another process has changed it.
func (p *Project) Refresh() error {
	state := p.state
	err := p.transact(&sql.TxOptions{ReadOnly: true}, func(tx *transaction) error {
		revision, err := tx.revision()
		if err != nil {
			return err
		}
		if state != nil && state.Revision == revision {
			return nil
		}
		state, err = tx.load()
		return err
	})
	if err != nil {
		return err
	}
	p.state = state
	return nil
}

// change runs write in a transaction, raises the revision, and adopts the state that write returns.
// It returns ErrConflict instead if another process has changed the file since it was last read.
func (p *Project) change(write func(*transaction) (*State, error)) error {
	var next *State
	err := p.transact(nil, func(tx *transaction) error {
		revision, err := tx.revision()
		if err != nil {
			return err
		}
		if revision != p.state.Revision {
			return ErrConflict
		}
		if err := tx.exec("UPDATE project SET revision = revision + 1"); err != nil {
			return err
		}
		next, err = write(tx)
		if err != nil {
			return err
		}
		return tx.loadSummary(next)
	})
	if errors.Is(err, ErrConflict) {
		return ErrConflict // alone, since the storage is not at fault
	}
	if err != nil {
		return err
	}
	p.state = next
	return nil
}

// SetMethod records which method makes the suggestions.
func (p *Project) SetMethod(method string) error {
	return p.change(func(tx *transaction) (*State, error) {
		if err := tx.exec("UPDATE project SET method = ?", method); err != nil {
			return nil, err
		}
		next := *p.state // change reads the new method back into this copy
		return &next, nil
	})
}

// Delete removes the conversations that match, for good: their text is overwritten in the file.
func (p *Project) Delete(matches func(Conversation) bool) error {
	err := p.change(func(tx *transaction) (*State, error) {
		for _, c := range p.state.Conversations {
			if !matches(c) {
				continue
			}
			if err := tx.exec("DELETE FROM conversations WHERE id = ?", c.ID); err != nil {
				return nil, err
			}
		}
		return tx.load()
	})
	if err != nil {
		return err
	}
	// Rows that SQLite once moved between pages have left copies, which secure_delete misses.
	if _, err := p.db.Exec("VACUUM"); err != nil {
		return fmt.Errorf("it was deleted, but traces may stay in the file until the next deletion: %w", err)
	}
	return nil
}
