// Package dataset reads conversations from chat exports, meeting transcripts, tables and
// the files of public corpora, recognising each by its content.
//
// An error names the file, the line, the cause, and the flag of the erc command that
// settles it. [Options] has a field for each such flag.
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
	Sheet    string // of a workbook in which several have a text column
	Dates    string // "dmy" or "mdy", where it decides the order of turns
	Split    Split  // which files of a folder to read, if it has several splits

	Warn func(string) // told of what was skipped, assumed or put right; optional
}

// Read reads a file, or the corpus files in a folder, into memory. From a folder of several
// files, a conversation's ID starts with the name of its file.
func Read(path string, o Options) (all []erc.Conversation, err error) {
	err = eachFile(path, o, func(f *file) error { return f.collect(&all) })
	if err != nil {
		return nil, err
	}
	UnifyLabels(all)
	return all, nil
}

// Decode is [Read] for a reader. The name is used in errors.
func Decode(r io.Reader, name string, o Options) (all []erc.Conversation, err error) {
	if err := (&file{Options: o, name: name, raw: r}).collect(&all); err != nil {
		return nil, err
	}
	UnifyLabels(all)
	return all, nil
}

// collect appends the file's conversations, in the order in which they first appear.
func (f *file) collect(all *[]erc.Conversation) error {
	a := newAssembly(f)
	if err := f.parse(a.add); err != nil {
		return err
	}
	return a.finish(func(p Part) error {
		*all = append(*all, p.Conversation)
		return nil
	})
}

func eachFile(path string, o Options, read func(*file) error) error {
	paths, err := corpusFiles(path, o.Split)
	if err != nil {
		return err
	}
	found := false
	for _, p := range paths {
		r, err := os.Open(p)
		if err != nil {
			return err
		}
		f := &file{Options: o, name: p, onDisk: true, raw: r}
		if len(paths) > 1 {
			f.prefix = filepath.Base(p) + ":"
		}
		// A corpus's folder often has notes and lists in .txt files too.
		switch err := errors.Join(read(f), r.Close()); {
		case errors.Is(err, errNoFormat) && p != path && strings.EqualFold(filepath.Ext(p), ".txt"):
			f.warn("skipped, since it is not a corpus file")
		case err != nil:
			return err
		default:
			found = true
		}
	}
	if !found {
		return fmt.Errorf("%s has no corpus file (%s)", path, strings.Join(extensions, ", "))
	}
	return nil
}

// UnifyLabels gives labels that differ only in letter case one spelling: that of a known
// label, or else the commonest. [Read] does so within what it reads.
func UnifyLabels(conversations []erc.Conversation, known ...string) {
	counts, usual := erc.CountLabels(conversations), map[string]string{}
	for label, n := range counts {
		key := strings.ToLower(label)
		if rival := usual[key]; n > counts[rival] || n == counts[rival] && label > rival {
			usual[key] = label
		}
	}
	for _, label := range known {
		usual[strings.ToLower(label)] = label
	}
	renamed := map[string]string{}
	for label := range counts {
		if to := usual[strings.ToLower(label)]; to != label {
			renamed[label] = to
		}
	}
	for i := 0; i < len(conversations) && len(renamed) > 0; i++ {
		for j, u := range conversations[i].Utterances {
			if to, ok := renamed[u.Label]; ok {
				conversations[i].Utterances[j].Label = to
			}
		}
	}
}
