// Package dataset reads conversations from chat exports, meeting transcripts, tables and
// the files of public corpora, recognising each by its content.
//
// An error names the file, the line and the cause. If other [Options] may settle it, it
// wraps an [OptionError] that says which.
package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/erc/erc"
)

// Options adjust reading. The zero value suits most files.
type Options struct {
	Format   Format // recognised from the content if empty
	Encoding string // such as "windows-1252", for a file that is not UTF-8
	Columns  Columns
	Sheet    string // the sheet to read, if several have a text column
	Dates    string // "dmy" or "mdy", for dates that could be read either way
	Split    Split  // which files of a folder to read, if it has several splits

	// Warn, if set, is told what was skipped, assumed or put right.
	Warn func(string)
}

// Read reads a file, or the corpus files in a folder, into memory. From a folder of several
// files, a conversation's ID starts with the name of its file.
func Read(path string, o Options) ([]erc.Conversation, error) {
	var all []erc.Conversation
	err := eachFile(path, o, func(f *file) error {
		conversations, err := f.readAll()
		if err != nil {
			return err
		}
		all = append(all, conversations...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	UnifyLabels(all)
	return all, nil
}

// Decode is [Read] for a reader. The name is used in errors.
func Decode(r io.Reader, name string, o Options) ([]erc.Conversation, error) {
	f := &file{Options: o, name: name, source: r}
	all, err := f.readAll()
	if err != nil {
		return nil, err
	}
	UnifyLabels(all)
	return all, nil
}

// readAll returns the file's conversations, in the order in which they first appear.
func (f *file) readAll() ([]erc.Conversation, error) {
	var all []erc.Conversation
	a := newAssembler(f, func(p Part) error {
		all = append(all, p.Conversation)
		return nil
	})
	if err := f.parse(a.add); err != nil {
		return nil, err
	}
	if err := a.finish(); err != nil {
		return nil, err
	}
	return all, nil
}

// eachFile calls read for the file at path, or for each corpus file in the folder there.
func eachFile(path string, o Options, read func(*file) error) error {
	paths, err := corpusFiles(path, o.Split)
	if err != nil {
		return err
	}
	found := false
	for _, p := range paths {
		source, err := os.Open(p)
		if err != nil {
			return err
		}
		f := &file{Options: o, name: p, onDisk: true, source: source}
		if len(paths) > 1 {
			f.idPrefix = filepath.Base(p) + ":"
		}
		err = read(f)
		_ = source.Close() // it was only read

		// A corpus's folder often has notes and lists in .txt files too.
		mayBeNotes := p != path && strings.EqualFold(filepath.Ext(p), ".txt")
		if mayBeNotes && errors.Is(err, errNoFormat) {
			f.warn("skipped, since it is not a corpus file")
			continue
		}
		if err != nil {
			return err
		}
		found = true
	}
	if !found {
		return fmt.Errorf("%s has no corpus file (%s)", path, strings.Join(extensions, ", "))
	}
	return nil
}
