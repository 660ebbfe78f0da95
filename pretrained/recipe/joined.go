//go:build libtorch

package main

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/erc/erc"
)

// longMessages joins neutral lines, and hides an emotional one in two of every three such
// messages, so that a few words come to decide a long message wherever they stand.
func longMessages(chats []erc.Conversation) (all []erc.Conversation) {
	var calm []string
	var moved []erc.Utterance
	for _, c := range chats {
		for _, u := range c.Utterances {
			if words := len(strings.Fields(u.Text)); u.Label == "neutral" && words >= 6 {
				calm = append(calm, u.Text)
			} else if words >= 6 && len(c.Utterances) == 1 {
				moved = append(moved, u)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 300 {
		lines, label := make([]string, 3+random.IntN(20)), "neutral"
		for j := range lines {
			lines[j] = calm[random.IntN(len(calm))]
		}
		if u := moved[random.IntN(len(moved))]; i%3 > 0 {
			lines[random.IntN(len(lines))], label = u.Text, u.Label
		}
		all = append(all, single(strings.Join(lines, " "), label))
	}
	return all
}

// strung makes conversations of single lines that have nothing to do with each other, so
// that a plain line keeps its label whatever came before it.
func strung(chats []erc.Conversation) (all []erc.Conversation) {
	lines := slices.DeleteFunc(slices.Clone(chats), func(c erc.Conversation) bool {
		return len(c.Utterances) > 1 || len(c.Utterances[0].Text) > 40
	})
	random := rand.New(rand.NewPCG(2, 2))
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	for group := range slices.Chunk(lines, 4) {
		var c erc.Conversation
		for _, line := range group {
			u := line.Utterances[0]
			u.Speaker = strconv.Itoa(random.IntN(2))
			c.Utterances = append(c.Utterances, u)
		}
		all = append(all, c)
	}
	return all
}
