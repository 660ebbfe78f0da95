//go:build libtorch

package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// readChats returns the real conversations that the files in labels/ cover, with those
// labels, and the rest without any.
func readChats(data string) (labelled, unlabelled []erc.Conversation, err error) {
	for _, source := range []string{"ubuntu-irc", "star", "casino", "topical-chat"} {
		conversations, err := readSource(data, source)
		if err != nil {
			return nil, nil, err
		}
		rows, err := readTSV(own, "labels/"+source+".tsv")
		if err != nil {
			return nil, nil, err
		}
		letters := map[string]string{}
		for _, row := range rows[1:] {
			letters[row[0]] = row[1]
		}
		for _, c := range conversations {
			if letters[c.ID] == "" {
				unlabelled = append(unlabelled, c)
				continue
			}
			if err := setLabels(c, letters[c.ID]); err != nil {
				return nil, nil, err
			}
			labelled = append(labelled, c)
		}
	}
	return labelled, unlabelled, nil
}

var labelOfLetter = map[rune]string{
	'.': neutral, 'A': "anger", 'D': "disgust", 'F': "fear", 'J': "joy", 'S': "sadness", 'U': "surprise",
}

// setLabels takes a letter for each turn. A small letter is a toss-up with neutral.
func setLabels(c erc.Conversation, letters string) error {
	if len(letters) != len(c.Utterances) {
		return fmt.Errorf("%s has %d turns and %d labels", c.ID, len(c.Utterances), len(letters))
	}
	for i, letter := range letters {
		c.Utterances[i].Label = labelOfLetter[unicode.ToUpper(letter)]
		if unicode.IsLower(letter) {
			c.Utterances[i].Label += or + neutral
		}
	}
	return nil
}

func readSource(data, source string) ([]erc.Conversation, error) {
	if source == "topical-chat" {
		return readTopicalChat(os.DirFS(filepath.Join(data, source)))
	}
	return dataset.Read(filepath.Join(data, "chats", source+".jsonl"), dataset.Options{})
}

// readTopicalChat leaves out the corpus's own labels, which mean something else.
func readTopicalChat(files fs.FS) ([]erc.Conversation, error) {
	var all []erc.Conversation
	for _, name := range []string{"test_freq", "test_rare", "valid_freq", "valid_rare"} {
		text, err := fs.ReadFile(files, "conversations/"+name+".json")
		if err != nil {
			return nil, err
		}
		var byID map[string]struct {
			Content []struct{ Agent, Message string }
		}
		if err := json.Unmarshal(text, &byID); err != nil {
			return nil, err
		}
		for _, id := range slices.Sorted(maps.Keys(byID)) {
			c := erc.Conversation{ID: id}
			for _, turn := range byID[id].Content {
				c.Utterances = append(c.Utterances, erc.Utterance{Speaker: turn.Agent, Text: turn.Message})
			}
			all = append(all, c)
		}
	}
	return all, nil
}

var (
	// standIn matches what the corpora put in place of people's names.
	standIn = regexp.MustCompile(`\b(user\d+|Sam|Alex)\b|\[NAME\]`)
	names   = strings.Fields(`Aaliyah Ahmed Aiko Anna Arjun Ayşe Ben Carlos Chen Chloe Darnell David Dmitri Emily Fatima
		Giulia Greg Hans Imani Jamal Jin João José Karen Kwame Lakisha Lars Leila Linh Maria Mei Mohammed Ngozi Olga
		Pierre Priya Rachel Rosa Sara Sipho Tom Tyrone Wei Yusuf Zofia`)
)

// varyNames gives the stand-ins many real names, so that no name comes to mean a label.
// It also drops the word that one corpus has in place of a picture.
func varyNames(conversations []erc.Conversation, random *rand.Rand) {
	for _, c := range conversations {
		for i, u := range c.Utterances {
			text := standIn.ReplaceAllStringFunc(u.Text, func(old string) string {
				if strings.HasPrefix(old, "user") && random.IntN(2) == 0 { // nicknames have digits too
					return old
				}
				return names[random.IntN(len(names))]
			})
			for strings.HasPrefix(c.ID, "twitter") && strings.HasSuffix(text, " link") {
				text = strings.TrimSuffix(text, " link")
			}
			c.Utterances[i].Text = text
		}
	}
}

// excerpts cuts conversations into runs of a few turns. Nine turns in ten are neutral, so
// training takes every run with a feeling in it and only some calm ones.
func excerpts(conversations []erc.Conversation, random *rand.Rand) (emotional, calm []erc.Conversation) {
	hasFeeling := func(u erc.Utterance) bool { return u.Label != neutral && u.Label != "" }
	for _, c := range conversations {
		for turns := c.Utterances; len(turns) > 0; {
			length := min(2+random.IntN(4), len(turns))
			run := erc.Conversation{ID: c.ID, Utterances: turns[:length]}
			turns = turns[length:]
			if slices.ContainsFunc(run.Utterances, hasFeeling) {
				emotional = append(emotional, run)
			} else {
				calm = append(calm, run)
			}
		}
	}
	return emotional, calm
}
