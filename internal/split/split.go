// Package split divides a corpus by conversation.
package split

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/erc/erc"
)

// byRarity finds each conversation's rarest label. It also orders the conversations' indices,
// from the one with the rarest label of all; ties are in random order.
func byRarity(conversations []erc.Conversation, seed uint64) (order []int, rarest []string) {
	totals := erc.CountLabels(conversations)
	rarest = make([]string, len(conversations))
	for i, c := range conversations {
		for _, u := range c.Utterances {
			if u.Label != "" && (rarest[i] == "" || totals[u.Label] < totals[rarest[i]]) {
				rarest[i] = u.Label
			}
		}
	}
	order = rand.New(rand.NewPCG(seed, 0)).Perm(len(conversations))
	slices.SortStableFunc(order, func(a, b int) int { return totals[rarest[a]] - totals[rarest[b]] })
	return order, rarest
}

// Units returns what to divide, for a model that reads one turn back. Usually that is the
// conversations that have labels. If those are too few to divide, each labelled utterance
// becomes a conversation of its own, after the turn before it.
func Units(corpus []erc.Conversation) []erc.Conversation {
	const enoughConversations = 10
	corpus = slices.DeleteFunc(slices.Clone(corpus), func(c erc.Conversation) bool { return !c.Labelled() })
	if len(corpus) >= enoughConversations {
		return corpus
	}
	var units []erc.Conversation
	for _, c := range corpus {
		var before []erc.Utterance
		for _, u := range c.Utterances {
			if u.Label != "" {
				units = append(units, erc.Conversation{ID: c.ID, Utterances: append(before, u)})
			}
			u.Label = ""
			before = []erc.Utterance{u}
		}
	}
	return units
}

// Folds returns a fold from 0 to n-1 for each conversation. Conversations with the rarest
// labels are assigned first, each to the fold with the fewest examples of that label, so
// that rare labels reach as many folds as they can.
func Folds(conversations []erc.Conversation, n int, seed uint64) []int {
	order, rarest := byRarity(conversations, seed)
	type fold struct {
		number, size int
		labels       map[string]int
	}
	folds := make([]*fold, n)
	for i := range folds {
		folds[i] = &fold{number: i, labels: map[string]int{}}
	}
	assigned := make([]int, len(conversations))
	for _, i := range order {
		label := rarest[i]
		f := slices.MinFunc(folds, func(a, b *fold) int {
			if a.labels[label] != b.labels[label] {
				return a.labels[label] - b.labels[label]
			}
			return a.size - b.size
		})
		assigned[i] = f.number
		for _, u := range conversations[i].Utterances {
			if u.Label != "" {
				f.labels[u.Label]++
				f.size++
			}
		}
	}
	return assigned
}

// HoldOut sets about a tenth of each label aside as dev data, but never its last
// examples, nor much over a fifth of the conversations. It takes no seed, so that runs
// with different seeds agree.
func HoldOut(conversations []erc.Conversation) (train, dev []erc.Conversation, err error) {
	order, rarest := byRarity(conversations, 0)
	totals := erc.CountLabels(conversations)
	left := maps.Clone(totals) // for training
	held := make([]bool, len(conversations))
	for _, i := range order {
		if 5*len(dev) >= len(conversations) {
			break
		}
		label := rarest[i]
		heldOfLabel := totals[label] - left[label]
		if 10*heldOfLabel >= totals[label] {
			continue
		}
		counts := erc.CountLabels(conversations[i : i+1])
		if usesUpALabel(counts, left) {
			continue
		}
		for label, n := range counts {
			left[label] -= n
		}
		held[i] = true
		dev = append(dev, conversations[i])
	}
	if len(dev) == 0 {
		return nil, nil, erc.ErrNeedsDev
	}
	for i, c := range conversations {
		if !held[i] {
			train = append(train, c)
		}
	}
	return train, dev, nil
}

// usesUpALabel reports whether counts has all the examples that are left of some label.
func usesUpALabel(counts, left map[string]int) bool {
	for label, n := range counts {
		if left[label] == n {
			return true
		}
	}
	return false
}
