package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A Split is a part of a corpus, told by a word in the name of its file or subfolder.
type Split string

// The splits.
const (
	Train Split = "train"
	Dev   Split = "dev" // also written val, valid or validation
	Test  Split = "test"
	All   Split = "all" // every split together
)

var splitWords = map[string]Split{
	"train": Train, "training": Train, "test": Test,
	"dev": Dev, "val": Dev, "valid": Dev, "validation": Dev,
}

func splitOf(name string) Split {
	for _, word := range strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if split, ok := splitWords[word]; ok {
			return split
		}
	}
	return ""
}

// Splits returns the splits that a folder has, and none for a file.
func Splits(path string) ([]Split, error) {
	found, err := list(path)
	return found.splits(), err
}

// A listing has the paths of corpus files by split, and under "" those of none.
type listing map[Split][]string

func (l listing) splits() []Split {
	return slices.DeleteFunc([]Split{Train, Dev, Test}, func(s Split) bool { return len(l[s]) == 0 })
}

// list looks in a folder, and in those of its subfolders that are named as splits.
func list(path string) (listing, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return listing{"": {path}}, err
	}
	found := listing{}
	return found, found.add(path, "")
}

func (l listing) add(dir string, within Split) error {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		path, split := filepath.Join(dir, e.Name()), within
		if split == "" {
			split = splitOf(e.Name())
		}
		if isCorpusFile(e.Name()) && !e.IsDir() {
			l[split] = append(l[split], path)
		} else if info, statErr := os.Stat(path); statErr == nil && info.IsDir() && split != within && err == nil {
			err = l.add(path, split)
		}
	}
	return err
}

var extensions = []string{".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".vtt", ".srt", ".txt"}

func isCorpusFile(name string) bool {
	name = strings.ToLower(name)
	return name[0] != '.' && !strings.HasPrefix(name, "~$") && slices.Contains(extensions, filepath.Ext(name)) && !dailyDialogNotes.MatchString(name)
}

// corpusFiles never mixes splits unasked, since that would train on test data.
func corpusFiles(path string, want Split) ([]string, error) {
	found, err := list(path)
	if err != nil {
		return nil, err
	}
	splits := found.splits()
	switch {
	case len(splits) < 2 || want == All:
		return slices.Concat(found[Train], found[Dev], found[Test], found[""]), nil
	case want == "" || len(found[want]) == 0:
		return nil, fmt.Errorf("%s holds the splits %q: name the file or subfolder to read", path, splits)
	}
	return found[want], nil
}
