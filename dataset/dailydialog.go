package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/erc/erc"
)

const endOfUtterance = "__eou__"

// dailyDialogLabels are numbered as in the corpus's files.
var dailyDialogLabels = []string{"none", "anger", "disgust", "fear", "happiness", "sadness", "surprise"}

// dailyDialogNotes matches the files that go with one of dialogues.
var dailyDialogNotes = regexp.MustCompile(`^dialogues_(act|emotion|topic)`)

func isDailyDialog(first string) bool { return strings.Contains(first, endOfUtterance) }

func parseDailyDialog(f *file) error {
	var all []erc.Conversation
	var lines []int
	for n, line := range f.lines.filled() {
		c := erc.Conversation{ID: strconv.Itoa(len(all) + 1)}
		if !strings.Contains(line, endOfUtterance) {
			return f.errorf(n, "no utterance ends in %s", endOfUtterance)
		}
		for i, text := range strings.Split(strings.TrimSuffix(line, endOfUtterance), endOfUtterance) {
			c.Utterances = append(c.Utterances, erc.Utterance{Speaker: []string{"A", "B"}[i%2], Text: text})
		}
		all, lines = append(all, c), append(lines, n)
	}
	err := f.lines.err
	if err == nil {
		err = f.readEmotions(all, lines)
	}
	for i, c := range all {
		for j := 0; j < len(c.Utterances) && err == nil; j++ {
			err = f.add(&row{Utterance: c.Utterances[j], conversation: c.ID, line: lines[i]})
		}
	}
	return err
}

// readEmotions reads dialogues_emotion_train.txt for dialogues_train.txt, and so on.
func (f *file) readEmotions(all []erc.Conversation, lines []int) error {
	dir, name := filepath.Split(f.name)
	name = strings.Replace("dialogues_emotion_"+strings.TrimPrefix(name, "dialogues_"), "_text.", ".", 1)
	labels := &file{name: filepath.Join(dir, name)}
	if _, err := os.Stat(labels.name); !f.onDisk || errors.Is(err, fs.ErrNotExist) {
		f.warn("it has no labels, since there is no %s beside it", name)
		return nil
	}
	r, err := os.Open(labels.name)
	if err != nil {
		return err
	}
	defer r.Close()
	if labels.raw = r; labels.open() == nil {
		err = f.label(all, lines, labels)
	}
	return cmp.Or(labels.lines.err, err)
}

// label copies in the labels. It empties one conversation whose count of them is
// wrong, as one of the public file's is; more means that the files do not belong together.
func (f *file) label(all []erc.Conversation, lines []int, labels *file) error {
	var mismatch string
	i := 0
	for n, line := range labels.lines.filled() {
		if i == len(all) {
			return labels.errorf(n, "there are more lines than the %d conversations of %s", len(all), f.name)
		}
		c, numbers := &all[i], strings.Fields(line)
		if len(numbers) != len(c.Utterances) {
			if mismatch != "" {
				return f.errorf(lines[i], "%d utterances but %d labels in %s, and an earlier line disagrees too: the files do not match",
					len(c.Utterances), len(numbers), labels.name)
			}
			mismatch = fmt.Sprintf("line %d is skipped, since it has %d utterances but %d labels", lines[i], len(c.Utterances), len(numbers))
			c.Utterances, numbers = nil, nil
		}
		for j, number := range numbers {
			class, err := strconv.Atoi(number)
			if err != nil || class < 0 || class >= len(dailyDialogLabels) {
				return labels.errorf(n, "label %d is not a number from 0 to %d", j+1, len(dailyDialogLabels)-1)
			}
			c.Utterances[j].Label = dailyDialogLabels[class]
		}
		i++
	}
	if i < len(all) {
		return f.errorf(lines[i], "%s ends before this line's labels", labels.name)
	}
	if mismatch != "" {
		f.warn("%s", mismatch)
	}
	return nil
}
