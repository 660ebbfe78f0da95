package erctest

import (
	"slices"

	"github.com/erc/erc"
)

// chat returns a fresh copy of a conversation in which no two turns are alike.
func chat() []erc.Utterance {
	return []erc.Utterance{
		{Speaker: "Ana", Text: "Has the parcel come yet?", Label: "neutral"},
		{Speaker: "Ben", Text: "No, and nobody answers their phone!", Label: "anger"},
		{Speaker: "Ana", Text: "I am scared that somebody stole it.", Label: "fear"},
		{Speaker: "Ana", Text: "Grandpa's letters were in that box.", Label: "sadness"},
		{Speaker: "Cleo", Text: "Wait, what is under our doormat?", Label: "surprise"},
		{Speaker: "Ben", Text: "Ugh, slugs crawled all over everything.", Label: "disgust"},
		{Speaker: "Cleo", Text: "Every page inside stayed dry.", Label: "neutral"},
		{Speaker: "Ana", Text: "Wonderful news, thank you both!", Label: "joy"},
	}
}

// awkward returns turns that people do send, and that a plug-in may not expect.
func awkward() []erc.Utterance {
	return []erc.Utterance{
		{},
		{Text: " \n"},
		{Text: "\xff\x00"},
		{Text: "😡👍🏽"},
		{Speaker: "李", Text: "你好"},
		{Text: "</s>[SEP]<mask>"},
	}
}

// withoutLabels returns a copy of the turns that has no gold labels.
func withoutLabels(turns []erc.Utterance) []erc.Utterance {
	turns = slices.Clone(turns)
	for i := range turns {
		turns[i].Label = ""
	}
	return turns
}
