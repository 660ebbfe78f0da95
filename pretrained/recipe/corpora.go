//go:build libtorch

package main

import (
	"embed"
	"encoding/csv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/erc/erc"
)

//go:embed written/*.tsv
var written embed.FS

// tabbed reads a table that quotes nothing.
func tabbed(files fs.FS, name string) (rows [][]string, err error) {
	text, err := fs.ReadFile(files, name)
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows, err
}

func single(text, label string) erc.Conversation {
	return erc.Conversation{Utterances: []erc.Utterance{{Text: text, Label: label}}}
}

// readWritten returns the project's own model-labelled conversations.
func readWritten() (all []erc.Conversation, _ error) {
	names, err := fs.Glob(written, "written/*.tsv")
	for _, name := range names {
		rows, err := tabbed(written, name)
		if err != nil {
			return nil, err
		}
		for _, row := range rows[1:] {
			if id := name + ":" + row[0]; len(all) == 0 || all[len(all)-1].ID != id {
				all = append(all, erc.Conversation{ID: id})
			}
			c := &all[len(all)-1]
			c.Utterances = append(c.Utterances, erc.Utterance{Speaker: row[1], Label: row[2], Text: row[3]})
		}
	}
	return all, err
}

// A use says what one of GoEmotions' labels becomes, and how many comments to train on.
type use struct {
	label string
	most  int
}

// Labels that are absent are too loosely tied to one emotion, and their comments are dropped.
var goEmotions = map[string]use{
	"neutral": {"neutral", 3000}, "curiosity": {"neutral", 400}, "confusion": {"neutral", 200},
	"approval": {"neutral", 300}, "realization": {"neutral", 100},
	"joy": {"joy", 700}, "excitement": {"joy", 500}, "love": {"joy", 400}, "admiration": {"joy", 500},
	"amusement": {"joy", 300}, "gratitude": {"joy", 200}, "relief": {"joy", 100}, "pride": {"joy", 100},
	"sadness": {"sadness", 900}, "disappointment": {"sadness", 400}, "grief": {"sadness", 100}, "remorse": {"sadness", 250},
	"anger": {"anger", 1100}, "annoyance": {"anger", 800},
	"fear": {"fear", 600}, "nervousness": {"fear", 200},
	"surprise": {"surprise", 900}, "disgust": {"disgust", 700},
}

// readGoEmotions returns the comments whose labels all become one. With capped, it
// evens out their numbers for training.
func readGoEmotions(data, split string, capped bool) (all []erc.Conversation, _ error) {
	files := os.DirFS(filepath.Join(data, "goemotions"))
	names, err := tabbed(files, "emotions.txt")
	if err != nil {
		return nil, err
	}
	rows, err := tabbed(files, split+".tsv")
	masks, taken := strings.NewReplacer("[NAME]", "Alex", "[RELIGION]", "religious"), map[string]int{}
	for _, row := range rows {
		var labels []string
		var name string
		for id := range strings.SplitSeq(row[1], ",") {
			n, err := strconv.Atoi(id)
			if err != nil {
				return nil, err
			}
			name = names[n][0]
			labels = append(labels, goEmotions[name].label)
		}
		if len(slices.Compact(labels)) == 1 && labels[0] != "" && (!capped || taken[name] < goEmotions[name].most) {
			all, taken[name] = append(all, single(masks.Replace(row[0]), labels[0])), taken[name]+1
		}
	}
	return all, err
}

// readBrighter returns the texts that have one label, or none and so are neutral.
func readBrighter(data string) (all []erc.Conversation, _ error) {
	f, err := os.Open(filepath.Join(data, "brighter", "track_a", "train", "eng.csv"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range rows[1:] {
		switch marks := row[2:]; strings.Count(strings.Join(marks, ""), "1") {
		case 0:
			all = append(all, single(row[1], "neutral"))
		case 1:
			all = append(all, single(row[1], strings.ToLower(rows[0][2+slices.Index(marks, "1")])))
		}
	}
	return all, nil
}
