package project

import (
	"crypto/rand"
	"database/sql"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/erc/erc"
)

// The file's header says what it is, in SQLite's application_id and user_version.
const (
	applicationID = "ercp"
	Format        = 1 // the newest that this release opens
)

//go:embed schema.sql
var schema string

// A rollback journal keeps everything in the one file once a commit has returned, and
// secure_delete overwrites what is deleted.
const pragmas = "?mode=rw&_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(extra)&_pragma=fullfsync(on)" +
	"&_pragma=secure_delete(on)&_pragma=temp_store(memory)&_pragma=foreign_keys(on)&_pragma=trusted_schema(off)"

// Open opens the project at path. If the file is absent or empty, it makes a new project there. A
// file that it creates is readable only by its owner.
func Open(path string) (*Project, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	format, err := readFormat(path)
	if err != nil {
		return nil, err
	}
	if format > Format {
		return nil, fmt.Errorf("%s is a project of format %d, and this erc knows format %d: upgrade erc", path, format, Format)
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+pragmas)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	p := &Project{db: db}
	if err := p.initialise(); err != nil {
		_ = db.Close() // the first error says why
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// createPrivate makes an empty file, unless there is one. SQLite would let others read it.
func createPrivate(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

// Is reports whether path is a project, of any format.
func Is(path string) bool {
	format, err := readFormat(path)
	return err == nil && format > 0
}

// Read returns a project's conversations, labelled with a person's tags alone.
func Read(path string) ([]erc.Conversation, error) {
	p, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.state.Corpus(), nil
}

// sqliteHeader is the start of a database file.
type sqliteHeader struct {
	Magic         [16]byte
	_             [44]byte
	UserVersion   uint32
	_             [4]byte
	ApplicationID [4]byte
	_             [28]byte
}

// readFormat returns the format number in a project file's header, 0 for an empty file, or an error
// for any other file. It reads the bytes itself, since SQLite may write to a database that it
// opens.
func readFormat(path string) (uint32, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if info.Mode().IsRegular() && info.Size() == 0 {
		return 0, nil
	}
	notProject := fmt.Errorf("%s is not an erc project: name a new file, and import your text into that", path)
	var header sqliteHeader
	if !info.Mode().IsRegular() || info.Size() < int64(binary.Size(header)) {
		return 0, notProject
	}
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if err := binary.Read(f, binary.BigEndian, &header); err != nil {
		return 0, err
	}
	if string(header.Magic[:]) != "SQLite format 3\x00" || string(header.ApplicationID[:]) != applicationID {
		return 0, notProject
	}
	return header.UserVersion, nil
}

// initialise gives an empty database its tables, and reads the first state.
func (p *Project) initialise() error {
	var tables int
	if err := p.db.QueryRow("SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil {
		return err
	}
	if tables == 0 {
		if err := p.transact(nil, createTables); err != nil {
			return err
		}
	}
	return p.Refresh()
}

func createTables(tx *transaction) error {
	id := binary.BigEndian.Uint32([]byte(applicationID))
	if err := tx.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s", id, Format, schema)); err != nil {
		return err
	}
	secret := rand.Text()
	return tx.exec("INSERT INTO project (revision, secret, method) VALUES (1, ?, '')", secret)
}
