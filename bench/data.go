//go:build libtorch

package main

import (
	"path/filepath"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

func readMELD(split string) ([]erc.Conversation, error) {
	return dataset.Read(filepath.Join(*dataFlag, "meld", split+"_sent_emo.csv"), dataset.Options{})
}

// readMELDSample returns every 30th dialogue of MELD's test set.
func readMELDSample() ([]erc.Conversation, error) {
	all, err := readMELD("test")
	if err != nil {
		return nil, err
	}
	var sample []erc.Conversation
	for group := range slices.Chunk(all, 30) {
		sample = append(sample, group[0])
	}
	return sample, nil
}

func readDailyDialogTrain() ([]erc.Conversation, error) {
	return dataset.Read(filepath.Join(*dataFlag, "dailydialog", "train"), dataset.Options{})
}

func readSwitchboard() ([]erc.Conversation, error) {
	return dataset.Read(filepath.Join(*dataFlag, "swda"), dataset.Options{Split: dataset.All})
}

func utterancesOf(conversations []erc.Conversation) []erc.Utterance {
	var all []erc.Utterance
	for _, c := range conversations {
		all = append(all, c.Utterances...)
	}
	return all
}
