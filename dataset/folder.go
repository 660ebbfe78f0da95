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

// noSplit is the split of a file whose name mentions none.
const noSplit Split = ""

func splitOf(name string) Split {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, word := range words {
		if split, ok := splitWords[word]; ok {
			return split
		}
	}
	return noSplit
}

// Splits returns the splits that a folder has, and none for a file.
func Splits(path string) ([]Split, error) {
	found, err := list(path)
	if err != nil {
		return nil, err
	}
	return found.splits(), nil
}

// A listing has the paths of corpus files, by split.
type listing map[Split][]string

func (l listing) splits() []Split {
	return slices.DeleteFunc([]Split{Train, Dev, Test}, func(s Split) bool { return len(l[s]) == 0 })
}

// list returns the corpus files in a folder and in its subfolders that are named as splits. Given a
// file, it lists just that file.
func list(path string) (listing, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return listing{noSplit: {path}}, nil
	}
	found := listing{}
	if err := found.addFolder(path, noSplit); err != nil {
		return nil, err
	}
	return found, nil
}

// addFolder adds a folder's corpus files, all under folderSplit. If that is noSplit, each file's
// name decides its split, and subfolders that are named as splits are added too.
func (l listing) addFolder(dir string, folderSplit Split) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		split := folderSplit
		if split == noSplit {
			split = splitOf(entry.Name())
		}
		if isCorpusFile(entry.Name()) && !entry.IsDir() {
			l[split] = append(l[split], path)
		} else if split != folderSplit && isFolder(path) {
			if err := l.addFolder(path, split); err != nil {
				return err
			}
		}
	}
	return nil
}

// isFolder reports whether path is a folder, or a symbolic link to one.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

var extensions = []string{".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".vtt", ".srt", ".txt"}

func isCorpusFile(name string) bool {
	name = strings.ToLower(name)
	hidden := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") // ~$ starts Excel's lock files
	return !hidden && slices.Contains(extensions, filepath.Ext(name)) && !dailyDialogAnnotations.MatchString(name)
}

// corpusFiles returns the files to read at path: those of the wanted split if there are several
// splits, and otherwise all of them. It mixes splits only for All, since doing so unasked would
// train on test data.
func corpusFiles(path string, want Split) ([]string, error) {
	found, err := list(path)
	if err != nil {
		return nil, err
	}
	splits := found.splits()
	switch {
	case len(splits) < 2 || want == All:
		return slices.Concat(found[Train], found[Dev], found[Test], found[noSplit]), nil
	case want == noSplit || len(found[want]) == 0:
		return nil, fmt.Errorf("%s holds the splits %q: name the file or subfolder to read", path, splits)
	}
	return found[want], nil
}
