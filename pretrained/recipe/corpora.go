//go:build libtorch

package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/erc/erc"
)

// A mapping says what one of GoEmotions' labels becomes, and how many comments to train on.
type mapping struct {
	label string
	most  int
}

// Labels that are absent are too loosely tied to one emotion, and their comments are dropped.
var goEmotions = map[string]mapping{
	"neutral": {"neutral", 3000}, "curiosity": {"neutral", 400}, "confusion": {"neutral", 200},
	"approval": {"neutral", 300}, "realization": {"neutral", 100},
	"joy": {"joy", 700}, "excitement": {"joy", 500}, "love": {"joy", 400}, "admiration": {"joy", 700},
	"amusement": {"joy", 300}, "gratitude": {"joy|neutral", 200}, "relief": {"joy", 100}, "pride": {"joy", 100},
	"sadness": {"sadness", 900}, "disappointment": {"sadness", 700}, "grief": {"sadness", 100},
	"anger": {"anger", 1100}, "annoyance": {"anger", 1400},
	"fear": {"fear", 600}, "nervousness": {"fear", 200},
	"surprise": {"surprise", 900}, "disgust": {"disgust", 700},
}

// readGoEmotions returns the training comments whose labels all become one, with the
// common labels capped.
func readGoEmotions(data string) ([]erc.Conversation, error) {
	files := os.DirFS(filepath.Join(data, "goemotions"))
	names, err := readTSV(files, "emotions.txt")
	if err != nil {
		return nil, err
	}
	rows, err := readTSV(files, "train.tsv")
	if err != nil {
		return nil, err
	}
	var all []erc.Conversation
	taken := map[string]int{}
	for _, row := range rows {
		var mapped []string
		var name string
		for id := range strings.SplitSeq(row[1], ",") {
			n, err := strconv.Atoi(id)
			if err != nil {
				return nil, err
			}
			name = names[n][0]
			mapped = append(mapped, goEmotions[name].label)
		}
		if len(slices.Compact(mapped)) > 1 || taken[name] >= goEmotions[name].most {
			continue
		}
		taken[name]++
		all = append(all, single(strings.ReplaceAll(row[0], "[RELIGION]", "religious"), mapped[0]))
	}
	return all, nil
}

// readBrighter returns the training texts of one language, each with all its labels. A text with
// none is neutral.
func readBrighter(data, language string) ([]erc.Conversation, error) {
	f, err := os.Open(filepath.Join(data, "brighter", "track_a", "train", language+".csv"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil {
		return nil, err
	}
	var all []erc.Conversation
	for _, row := range rows[1:] {
		var marked []string
		for column := 2; column < len(row); column++ {
			if row[column] == "1" {
				marked = append(marked, strings.ToLower(rows[0][column]))
			}
		}
		if len(marked) == 0 {
			marked = []string{neutral}
		}
		all = append(all, single(row[1], strings.Join(marked, or)))
	}
	return all, nil
}
