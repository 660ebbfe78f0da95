//go:build libtorch

package main

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// longMessages joins neutral lines, and hides an emotional one in two of every three such
// messages, so that a few words come to decide a long message wherever they stand.
func longMessages(chats []erc.Conversation, n int, random *rand.Rand) []erc.Conversation {
	var calm []string
	var emotional []erc.Utterance
	for _, c := range chats {
		for _, u := range c.Utterances {
			switch {
			case len(strings.Fields(u.Text)) < 6:
			case u.Label == neutral:
				calm = append(calm, u.Text)
			case len(c.Utterances) == 1: // its label owes nothing to other turns
				emotional = append(emotional, u)
			}
		}
	}
	var all []erc.Conversation
	for i := range n {
		lines := make([]string, 3+random.IntN(14))
		for j := range lines {
			lines[j] = pick(calm, random)
		}
		label := neutral
		if i%3 > 0 {
			hidden := pick(emotional, random)
			lines[random.IntN(len(lines))] = hidden.Text
			label = hidden.Label
		}
		all = append(all, single(strings.Join(lines, " "), label))
	}
	return all
}

// rematched puts the replies that are sincere or sarcastic by context after other good and bad
// news. The model then has to learn the news, since it cannot learn the pair by heart.
func rematched(pairs, news []erc.Conversation, random *rand.Rand) []erc.Conversation {
	var replies []string
	for pair := range slices.Chunk(pairs, 2) {
		first, second := pair[0].Utterances[1], pair[1].Utterances[1]
		both := []string{first.Label, second.Label}
		if slices.Contains(both, "joy") && slices.Contains(both, "anger") && len(strings.Fields(first.Text)) <= 4 {
			replies = append(replies, first.Text)
		}
	}
	labelAfter := map[string]string{"good": "joy", "bad": "anger"}
	var all []erc.Conversation
	for _, c := range news {
		told := c.Utterances[0]
		reply := erc.Utterance{Speaker: "listener", Text: pick(replies, random), Label: labelAfter[told.Speaker]}
		all = append(all, erc.Conversation{Utterances: []erc.Utterance{told, reply}})
	}
	return all
}

// answered makes n exchanges of an upset message and an agent's sympathy, which stays neutral.
func answered(chats, sympathy []erc.Conversation, n int, random *rand.Rand) []erc.Conversation {
	var upset []erc.Utterance
	for _, c := range chats {
		u := c.Utterances[0]
		if slices.Contains([]string{"anger", "fear", "sadness"}, u.Label) && len(u.Text) < 100 {
			upset = append(upset, u)
		}
	}
	var all []erc.Conversation
	for len(all) < n {
		turns := pick(sympathy, random).Utterances
		reply := turns[len(turns)-1]
		if reply.Label != neutral {
			continue
		}
		reply.Speaker = "agent"
		all = append(all, erc.Conversation{Utterances: []erc.Utterance{pick(upset, random), reply}})
	}
	return all
}

func pick[T any](list []T, random *rand.Rand) T { return list[random.IntN(len(list))] }
