//go:build libtorch

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/erc/erc"
)

// A distribution has a probability for each of labels.
type distribution [7]float64

// distributionOf shares a turn's target among its labels.
func distributionOf(label string) distribution {
	var d distribution
	parts := strings.Split(label, or)
	for _, part := range parts {
		d[slices.Index(labels, part)] += 1 / float64(len(parts))
	}
	return d
}

// mix returns d with a fraction of it replaced by other.
func (d distribution) mix(other distribution, fraction float64) distribution {
	for i := range d {
		d[i] += fraction * (other[i] - d[i])
	}
	return d
}

// A trainingSet is conversations with a soft target for each turn. It is an erc.Classifier
// that answers with those targets, which is how compact.Train takes them.
type trainingSet struct {
	conversations []erc.Conversation
	targets       [][]distribution
}

func (s *trainingSet) add(c erc.Conversation, targets []distribution) {
	turns := slices.Clone(c.Utterances)
	for i, target := range targets {
		turns[i].Label = labels[slices.Index(target[:], slices.Max(target[:]))]
	}
	s.conversations = append(s.conversations, erc.Conversation{ID: strconv.Itoa(len(s.targets)), Utterances: turns})
	s.targets = append(s.targets, targets)
}

// addLabelled adds conversations whose labels are the whole target.
func (s *trainingSet) addLabelled(groups ...[]erc.Conversation) {
	for _, c := range slices.Concat(groups...) {
		targets := make([]distribution, len(c.Utterances))
		for i, u := range c.Utterances {
			targets[i] = distributionOf(u.Label)
		}
		s.add(c, targets)
	}
}

func (s *trainingSet) Labels() []string { return labels }

func (s *trainingSet) Classify(_ context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	index, err := strconv.Atoi(c.ID)
	if err != nil {
		return nil, fmt.Errorf("%q is not of this training set", c.ID)
	}
	predictions := make([]erc.Prediction, len(c.Utterances))
	for i, target := range s.targets[index] {
		for class, probability := range target {
			predictions[i].Scores = append(predictions[i].Scores, erc.Score{Label: labels[class], Probability: probability})
		}
	}
	return predictions, nil
}

// stringTogether makes conversations of half of the single texts. These have nothing to do
// with each other, so a plain line learns to keep its label whatever came before it, and in
// whatever language. Otherwise having no earlier turns would itself suggest a feeling.
func (s *trainingSet) stringTogether(random *rand.Rand) {
	const turnsEach = 4
	var strung trainingSet
	var turns []erc.Utterance
	var targets []distribution
	for _, i := range random.Perm(len(s.conversations)) {
		c := s.conversations[i]
		if len(c.Utterances) > 1 || random.IntN(2) == 0 {
			strung.add(c, s.targets[i])
			continue
		}
		turns = append(turns, erc.Utterance{Speaker: strconv.Itoa(random.IntN(2)), Text: c.Utterances[0].Text})
		targets = append(targets, s.targets[i][0])
		if len(turns) == turnsEach {
			strung.add(erc.Conversation{Utterances: turns}, targets)
			turns, targets = nil, nil
		}
	}
	*s = strung
}
