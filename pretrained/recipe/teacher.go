//go:build libtorch

package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/erc/erc"
)

// answers are the teacher's probabilities for each turn, by the conversation's fingerprint.
type answers map[uint64][]distribution

// askTeacher returns the answers for some conversations, and keeps them in the folder
// work so that no conversation is read twice.
func askTeacher(ctx context.Context, teacher *erc.Model, conversations []erc.Conversation, work string) (answers, error) {
	path := filepath.Join(work, "answers-"+teacher.Digest()+".gob")
	known, err := readAnswers(path)
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(conversations), func(c erc.Conversation) bool { return known[c.Fingerprint()] != nil })
	done := 0
	for group := range slices.Chunk(missing, 4000) {
		for result, err := range erc.ClassifyEach(ctx, teacher, slices.Values(group)) {
			if err != nil {
				return nil, err
			}
			known[result.Conversation.Fingerprint()] = distributions(result.Predictions)
		}
		if err := known.write(path); err != nil {
			return nil, err
		}
		done += len(group)
		log.Printf("the teacher has read %d of %d conversations", done, len(missing))
	}
	return known, nil
}

func distributions(predictions []erc.Prediction) []distribution {
	all := make([]distribution, len(predictions))
	for i, p := range predictions {
		for _, score := range p.Scores {
			all[i][slices.Index(labels, score.Label)] = score.Probability
		}
	}
	return all
}

func readAnswers(path string) (answers, error) {
	known := answers{}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return known, nil
	}
	if err != nil {
		return nil, err
	}
	err = gob.NewDecoder(bytes.NewReader(content)).Decode(&known)
	return known, err
}

func (a answers) write(path string) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(a); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o600)
}

// addTaught adds conversations whose targets are a fraction the teacher's answer and the
// rest their label. A turn with no label has the teacher's answer alone.
func (s *trainingSet) addTaught(a answers, fraction float64, groups ...[]erc.Conversation) {
	for _, c := range slices.Concat(groups...) {
		targets := slices.Clone(a[c.Fingerprint()])
		for i, u := range c.Utterances {
			if u.Label != "" {
				targets[i] = distributionOf(u.Label).mix(targets[i], fraction)
			}
		}
		s.add(c, targets)
	}
}
