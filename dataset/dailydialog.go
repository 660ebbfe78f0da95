package dataset

import (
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

// dailyDialogAnnotations matches the names of the files that go with a file of dialogues.
var dailyDialogAnnotations = regexp.MustCompile(`^dialogues_(act|emotion|topic)`)

func isDailyDialog(first string) bool { return strings.Contains(first, endOfUtterance) }

// A dialogue is one line of a DailyDialog file.
type dialogue struct {
	line   int
	texts  []string
	labels []string // nil if there is no file of labels
}

// parseDailyDialog reads each line as a conversation in which speakers A and B take turns.
func parseDailyDialog(f *file) error {
	dialogues, err := readDialogues(f)
	if err != nil {
		return err
	}
	if err := f.labelDialogues(dialogues); err != nil {
		return err
	}
	speakers := []string{"A", "B"}
	for i, d := range dialogues {
		id := strconv.Itoa(i + 1)
		for turn, text := range d.texts {
			r := row{conversation: id, line: d.line}
			r.Speaker = speakers[turn%2]
			r.Text = text
			if d.labels != nil {
				r.Label = d.labels[turn]
			}
			if err := f.addRow(&r); err != nil {
				return err
			}
		}
	}
	return nil
}

func readDialogues(f *file) ([]dialogue, error) {
	var dialogues []dialogue
	for l := range f.lines.filled() {
		turns := strings.Count(l.text, endOfUtterance)
		switch {
		case l.fault != nil:
			return nil, f.errorAt(l.number, l.fault)
		case turns == 0:
			return nil, f.errorf(l.number, "no utterance ends in %s", endOfUtterance)
		case turns > erc.MaxTurns:
			return nil, f.errorf(l.number, "%w: a conversation of more than %d turns", erc.ErrTooLarge, erc.MaxTurns)
		}
		texts := strings.Split(strings.TrimSuffix(l.text, endOfUtterance), endOfUtterance)
		dialogues = append(dialogues, dialogue{line: l.number, texts: texts})
	}
	return dialogues, f.lines.err
}

// labelDialogues labels the dialogues from the emotion file beside f, such as
// dialogues_emotion_train.txt for dialogues_train.txt. It only warns if there is no such file.
func (f *file) labelDialogues(dialogues []dialogue) error {
	dir, name := filepath.Split(f.name)
	name = "dialogues_emotion_" + strings.TrimPrefix(name, "dialogues_")
	name = strings.Replace(name, "_text.", ".", 1) // the whole corpus is in dialogues_text.txt
	path := filepath.Join(dir, name)
	if !f.onDisk || isAbsent(path) {
		f.warn("it has no labels, since there is no %s beside it", name)
		return nil
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	labels := &file{name: path, source: source}
	if err := labels.open(); err != nil {
		return err
	}
	return f.copyLabels(dialogues, labels)
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// copyLabels gives each dialogue the labels on the matching line of the labels file. One dialogue
// with the wrong number of labels is emptied, with a warning, since the public corpus has one. A
// second is an error: the files do not belong together.
func (f *file) copyLabels(dialogues []dialogue, labels *file) error {
	skipped := ""
	next := 0
	for l := range labels.lines.filled() {
		if l.fault != nil {
			return labels.errorAt(l.number, l.fault)
		}
		if next == len(dialogues) {
			return labels.errorf(l.number, "there are more lines than the %d conversations of %s", len(dialogues), f.name)
		}
		d := &dialogues[next]
		next++
		numbers := strings.Fields(l.text)
		if len(numbers) == len(d.texts) {
			if err := d.setLabels(numbers); err != nil {
				return labels.errorAt(l.number, err)
			}
			continue
		}
		mismatch := fmt.Sprintf("%d utterances but %d labels", len(d.texts), len(numbers))
		if skipped != "" {
			return f.errorf(d.line, "%s in %s, and an earlier line disagrees too: the files do not match", mismatch, labels.name)
		}
		skipped = fmt.Sprintf("line %d is skipped, since it has %s", d.line, mismatch)
		d.texts = nil
	}
	if labels.lines.err != nil {
		return labels.lines.err
	}
	if next < len(dialogues) {
		return f.errorf(dialogues[next].line, "%s ends before this line's labels", labels.name)
	}
	if skipped != "" {
		f.warn("%s", skipped)
	}
	return nil
}

func (d *dialogue) setLabels(numbers []string) error {
	d.labels = make([]string, len(numbers))
	for i, number := range numbers {
		class, err := strconv.Atoi(number)
		if err != nil || class < 0 || class >= len(dailyDialogLabels) {
			return fmt.Errorf("label %d is not a number from 0 to %d", i+1, len(dailyDialogLabels)-1)
		}
		d.labels[i] = dailyDialogLabels[class]
	}
	return nil
}
