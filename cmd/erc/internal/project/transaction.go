package project

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// A transaction prepares each statement once, since an import runs one for every turn.
type transaction struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
}

// transact calls run in a transaction, and commits if it succeeds. Every error that it returns is
// an ErrStorage.
func (p *Project) transact(options *sql.TxOptions, run func(*transaction) error) error {
	tx, err := p.db.BeginTx(context.Background(), options)
	if err != nil {
		return storageError(err)
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	if err := run(&transaction{tx: tx, prepared: map[string]*sql.Stmt{}}); err != nil {
		return storageError(err)
	}
	if err := tx.Commit(); err != nil {
		return storageError(err)
	}
	return nil
}

// storageError wraps err as an ErrStorage, with advice in its place if the file has been moved or
// deleted.
func storageError(err error) error {
	if fault, ok := errors.AsType[*sqlite.Error](err); ok && fault.Code() == codes.SQLITE_READONLY_DBMOVED {
		return fmt.Errorf("%w: it has been moved or deleted; put it back, or start erc tag on it again", ErrStorage)
	}
	return fmt.Errorf("%w: %w", ErrStorage, err)
}

func (t *transaction) exec(query string, args ...any) error {
	_, err := t.insert(query, args...)
	return err
}

// insert runs a statement, preparing it on first use, and returns the id of the last row inserted.
func (t *transaction) insert(query string, args ...any) (int64, error) {
	statement, ok := t.prepared[query]
	if !ok {
		var err error
		statement, err = t.tx.Prepare(query)
		if err != nil {
			return 0, err
		}
		t.prepared[query] = statement
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// eachRow calls scan for each row of a query.
func (t *transaction) eachRow(query string, scan func(*sql.Rows) error) error {
	rows, err := t.tx.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// scanRow reads a query's single row into the targets. It leaves them as they are if there is no
// row.
func (t *transaction) scanRow(query string, targets ...any) error {
	return t.eachRow(query, func(rows *sql.Rows) error { return rows.Scan(targets...) })
}

func (t *transaction) revision() (int64, error) {
	var revision int64
	err := t.scanRow("SELECT revision FROM project", &revision)
	return revision, err
}
