package project

import (
	"crypto/rand"
	"database/sql"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"

	"github.com/erc/erc"
)

// The file's header says what it is, in SQLite's application_id and user_version.
const (
	application = "ercp"
	Format      = 1 // the newest that this release opens
)

//go:embed schema.sql
var schema string

// A rollback journal keeps everything in the one file once a commit has returned, and
// secure_delete overwrites what is deleted.
const pragmas = "?mode=rw&_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(extra)&_pragma=fullfsync(on)" +
	"&_pragma=secure_delete(on)&_pragma=temp_store(memory)&_pragma=foreign_keys(on)&_pragma=trusted_schema(off)"

// Open opens a project, or makes one that only its owner can read if the file is absent or empty.
func Open(path string) (*Project, error) {
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = f.Close() // nothing was written
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	if err := check(path); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+pragmas)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	p := &Project{db: db}
	if err = p.create(); err == nil {
		err = p.Refresh()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return p, nil
}

// Is reports whether path is a project, of any version.
func Is(path string) bool {
	version, _ := version(path)
	return version > 0
}

// Read returns a project's conversations, labelled with a person's tags alone.
func Read(path string) ([]erc.Conversation, error) {
	p, err := Open(path)
	if err != nil {
		return nil, err
	}
	return p.state.Corpus(), p.Close()
}

// version reads the header without SQLite, which may write to a database that it opens.
func version(path string) (uint32, error) {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return 0, err
	}
	var header [100]byte
	if info.Mode().IsRegular() && info.Size() >= int64(len(header)) {
		f, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		if _, err := io.ReadFull(f, header[:]); err != nil {
			return 0, err
		}
	}
	if string(header[:16]) != "SQLite format 3\x00" || string(header[68:72]) != application {
		return 0, fmt.Errorf("%s is not an erc project: name a new file, and import your text into that", path)
	}
	return binary.BigEndian.Uint32(header[60:]), nil
}

func check(path string) error {
	found, err := version(path)
	if found > Format {
		return fmt.Errorf("%s is a project of format %d, and this erc knows format %d: upgrade erc", path, found, Format)
	}
	return err
}

// create fills a database that has nothing in it.
func (p *Project) create() error {
	var tables int
	if err := p.db.QueryRow("SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil || tables > 0 {
		return err
	}
	return p.transact(nil, func(tx *batch) {
		tx.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s", binary.BigEndian.Uint32([]byte(application)), Format, schema))
		tx.exec("INSERT INTO project VALUES (1, ?, '')", rand.Text())
	})
}
