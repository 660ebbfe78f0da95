// Package project keeps a tagging project in one SQLite file: its text, its tags, and the
// steps that can be undone. A change that has returned is on disk.
package project

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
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

// Close loses nothing if it is never called.
func (p *Project) Close() error { return p.db.Close() }

// State returns the project as of the last change or Refresh.
func (p *Project) State() *State { return p.state }

// Refresh reads the file again if another process has changed it.
func (p *Project) Refresh() error {
	state := p.state
	err := p.transact(&sql.TxOptions{ReadOnly: true}, func(tx *batch) {
		if state == nil || tx.revision() != state.Revision {
			state = tx.load()
		}
	})
	if err == nil {
		p.state = state
	}
	return err
}

// change runs write, which returns the state that it leaves, unless the file has changed
// since the last Refresh.
func (p *Project) change(write func(*batch) *State) error {
	var next *State
	outdated := false
	err := p.transact(nil, func(tx *batch) {
		if outdated = tx.revision() != p.state.Revision; !outdated {
			tx.exec("UPDATE project SET revision = revision + 1")
			next = write(tx)
			tx.loadSummary(next)
		}
	})
	if err == nil && outdated {
		return ErrConflict
	} else if err == nil {
		p.state = next
	}
	return err
}

// SetMethod records what makes the suggestions.
func (p *Project) SetMethod(method string) error {
	return p.change(func(tx *batch) *State {
		tx.exec("UPDATE project SET method = ?", method)
		return new(*p.state)
	})
}

// A batch is a transaction that does nothing after its first error.
type batch struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

func (p *Project) transact(options *sql.TxOptions, run func(*batch)) error {
	tx, err := p.db.BeginTx(context.Background(), options)
	if err == nil {
		b := &batch{tx: tx, prepared: map[string]*sql.Stmt{}}
		if run(b); b.err == nil {
			b.err = tx.Commit()
		}
		err = b.err
		_ = tx.Rollback() // which fails after a commit
	}
	if fault, ok := errors.AsType[*sqlite.Error](err); ok && fault.Code() == codes.SQLITE_READONLY_DBMOVED {
		err = errors.New("it has been moved or deleted; put it back, or start erc tag on it again")
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrStorage, err)
	}
	return nil
}

// exec returns the id of the row that was last inserted.
func (b *batch) exec(query string, args ...any) (id int64) {
	if b.err == nil && b.prepared[query] == nil {
		b.prepared[query], b.err = b.tx.Prepare(query)
	}
	var result sql.Result
	if b.err == nil {
		result, b.err = b.prepared[query].Exec(args...)
	}
	if b.err == nil {
		id, b.err = result.LastInsertId()
	}
	return id
}

// each scans each row into the targets, and calls visit if there is one.
func (b *batch) each(query string, visit func(), targets ...any) {
	var rows *sql.Rows
	if b.err == nil {
		rows, b.err = b.tx.Query(query)
	}
	if b.err != nil {
		return
	}
	for b.err == nil && rows.Next() {
		if b.err = rows.Scan(targets...); b.err == nil && visit != nil {
			visit()
		}
	}
	b.err = errors.Join(b.err, rows.Err(), rows.Close())
}

func (b *batch) revision() (n int64) {
	b.each("SELECT revision FROM project", nil, &n)
	return n
}
