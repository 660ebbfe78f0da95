//go:build libtorch

package main

import (
	"embed"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// own has the project's written conversations, and its labels for real ones.
//
//go:embed written labels
var own embed.FS

// In the recipe's conversations, a turn's label may be several, joined by this. They share
// the turn's target equally.
const or = "|"

const neutral = "neutral"

var labels = []string{"anger", "disgust", "fear", "joy", neutral, "sadness", "surprise"}

// readTSV reads a table that quotes nothing.
func readTSV(files fs.FS, name string) ([][]string, error) {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows, nil
}

func single(text, label string) erc.Conversation {
	return erc.Conversation{Utterances: []erc.Utterance{{Text: text, Label: label}}}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }

// sample returns n items at random, or all of them if there are no more.
func sample[T any](list []T, n int, random *rand.Rand) []T {
	shuffled := slices.Clone(list)
	random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:min(n, len(shuffled))]
}

// readWritten returns the model-written conversations in the files that match a pattern.
func readWritten(pattern string) ([]erc.Conversation, error) {
	names, err := fs.Glob(own, "written/"+pattern+".tsv")
	if err != nil {
		return nil, err
	}
	var all []erc.Conversation
	for _, name := range names {
		rows, err := readTSV(own, name)
		if err != nil {
			return nil, err
		}
		for _, row := range rows[1:] {
			id := name + ":" + row[0]
			if len(all) == 0 || all[len(all)-1].ID != id {
				all = append(all, erc.Conversation{ID: id})
			}
			c := &all[len(all)-1]
			text := strings.ReplaceAll(row[3], `\n`, "\n")
			c.Utterances = append(c.Utterances, erc.Utterance{Speaker: row[1], Label: row[2], Text: text})
		}
	}
	return all, nil
}
