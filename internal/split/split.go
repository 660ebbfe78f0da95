// Package split divides a corpus by conversation.
package split

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/erc/erc"
)

// byRarity returns each conversation's rarest label, and an order that starts with the
// rarest of those and is otherwise random.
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

// Units returns what to divide for a model that reads one turn back: the conversations that
// have labels or, if those are few, each labelled utterance after the turn before it.
func Units(corpus []erc.Conversation) (units []erc.Conversation) {
	corpus = slices.DeleteFunc(slices.Clone(corpus), func(c erc.Conversation) bool { return !c.Labelled() })
	if len(corpus) >= 10 {
		return corpus
	}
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

// Folds returns a fold from 0 to n-1 for each conversation. It deals first the
// conversations with the rarest labels, each to the fold that has that label least,
// so that rare labels reach as many folds as they can.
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
		f := slices.MinFunc(folds, func(a, b *fold) int {
			return cmp.Or(a.labels[rarest[i]]-b.labels[rarest[i]], a.size-b.size)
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
	totals, left := erc.CountLabels(conversations), erc.CountLabels(conversations)
	held := make([]bool, len(conversations))
	for _, i := range order {
		label := rarest[i]
		if 10*(totals[label]-left[label]) < totals[label] && 5*len(dev) < len(conversations) && spare(left, conversations[i]) {
			held[i], dev = true, append(dev, conversations[i])
		}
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

// spare takes c's labels out of left, if none would run out.
func spare(left map[string]int, c erc.Conversation) bool {
	own := erc.CountLabels([]erc.Conversation{c})
	for label, n := range own {
		if left[label] == n {
			return false
		}
	}
	for label, n := range own {
		left[label] -= n
	}
	return true
}
