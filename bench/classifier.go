//go:build libtorch

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/export"
	"github.com/erc/erc/hub"
	_ "github.com/erc/erc/huggingface" // lets erc open the classifier
)

// compareClassifier labels MELD test with a Hugging Face classifier, in int8 on the cpu backend.
// erc and its peers are timed from texts to labels, without their loading.
func compareClassifier(ctx context.Context, dir string) error {
	conversations, err := readMELD("test")
	if err != nil {
		return err
	}
	source, err := hub.Fetch(ctx, *classifierFlag, nil)
	if err != nil {
		return err
	}
	int8Dir := filepath.Join(dir, "classifier")
	if err := export.Folder(ctx, source, int8Dir, export.Options{Int8: true}); err != nil {
		return err
	}
	ours, err := timeClassifier(ctx, int8Dir, conversations)
	if err != nil {
		return err
	}

	// The peers get erc's labels, and count how many of their own are the same.
	for i, c := range conversations {
		for turn := range c.Utterances {
			c.Utterances[turn].Label = ours.predictions[i][turn].Label
		}
	}
	corpus := filepath.Join(dir, "corpus.jsonl")
	if err := writeCorpus(corpus, conversations); err != nil {
		return err
	}
	theirs, err := runPeer(ctx, "classifier_peers.py", corpus, source)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("classifier, int8, %d utterances", len(utterancesOf(conversations)))
	for _, peer := range []string{"pipeline", "sorted pipeline", "ONNX Runtime int8"} {
		report(work, ours.took, peer, theirs[peer])
		fmt.Printf("    in batches of %.0f; %.1f%% of its labels are erc's\n", theirs[peer+" batch"], 100*theirs[peer+" agreement"])
	}
	return nil
}

// timeClassifier returns the median time of three rounds.
func timeClassifier(ctx context.Context, modelDir string, conversations []erc.Conversation) (timing, error) {
	m, err := erc.Open(ctx, modelDir, erc.WithBackend(backends["cpu"]))
	if err != nil {
		return timing{}, err
	}
	defer m.Close()
	var last timing
	var times []time.Duration
	for range 3 {
		last, err = timeBulk(ctx, m, conversations)
		if err != nil {
			return timing{}, err
		}
		times = append(times, last.took)
	}
	return timing{took: median(times), predictions: last.predictions}, nil
}
