// Package split divides a corpus by conversation.
package split

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/erc/erc"
)

// Folds returns a fold from 0 to n-1 for each conversation. It deals first the
// conversations with the rarest labels, each to the fold that has that label least,
// so that rare labels reach as many folds as they can.
func Folds(conversations []erc.Conversation, n int, seed uint64) []int {
	totals := erc.CountLabels(conversations)
	rarest := make([]string, len(conversations))
	for i, c := range conversations {
		for _, u := range c.Utterances {
			if u.Label != "" && (rarest[i] == "" || totals[u.Label] < totals[rarest[i]]) {
				rarest[i] = u.Label
			}
		}
	}
	order := rand.New(rand.NewPCG(seed, 0)).Perm(len(conversations))
	slices.SortStableFunc(order, func(a, b int) int { return totals[rarest[a]] - totals[rarest[b]] })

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
			if f.labels[u.Label]++; u.Label != "" {
				f.size++
			}
		}
	}
	return assigned
}

// HoldOut sets about a tenth of a corpus aside as dev data, but never the last
// examples of a label. It takes no seed, so that runs with different seeds agree.
func HoldOut(conversations []erc.Conversation) (train, dev []erc.Conversation, err error) {
	const share = 10
	folds, left := Folds(conversations, share, 0), erc.CountLabels(conversations)
	held := make([]bool, len(conversations))
	// The first fold has the rarest labels. Later ones serve if none of it can be spared.
	for fold := 0; fold < share && len(dev) == 0; fold++ {
		for i, c := range conversations {
			if folds[i] == fold && spare(left, c) {
				held[i], dev = true, append(dev, c)
			}
		}
	}
	if len(dev) == 0 {
		return nil, nil, errors.New("no conversation can be held out as dev data without losing a label: add conversations, or give --dev")
	}
	for i, c := range conversations {
		if !held[i] {
			train = append(train, c)
		}
	}
	return train, dev, nil
}

// spare takes c's labels out of left, if it has some and none would run out.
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
	return len(own) > 0
}
