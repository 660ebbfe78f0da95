//go:build libtorch

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/paraphrase"
)

// sample returns every 30th dialogue of MELD's test set, with the labels of n turns left on.
func sample(n int) (conversations []erc.Conversation, turns int, err error) {
	all, err := dataset.Read(filepath.Join(*data, "meld", "test_sent_emo.csv"), dataset.Options{})
	var labels []*string
	for group := range slices.Chunk(all, 30) {
		conversations = append(conversations, group[0])
		for i := range group[0].Utterances {
			labels = append(labels, &group[0].Utterances[i].Label)
		}
	}
	if err == nil && n > len(labels) {
		err = fmt.Errorf("the sample has only %d utterances: lower -steps", len(labels))
	}
	for rank, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(labels)) {
		if rank >= n {
			*labels[i] = ""
		}
	}
	return conversations, len(labels), err
}

func compareMPLP(ctx context.Context, dir string) (err error) {
	j := mplp.Job{Settings: mplp.Defaults(), Backend: torch.Backend{}, Out: filepath.Join(dir, "model"), CheckpointEvery: time.Hour}
	var turns int
	if j.Train, turns, err = sample(*steps * j.Settings.BatchSize); err != nil {
		return err
	}
	if j.Base, err = hub.Fetch(ctx, *base, nil); err != nil {
		return err
	}
	j.Settings.Epochs1, j.Settings.Glosses = 1, paraphrase.Glosses{}
	for label := range erc.CountLabels(j.Train) {
		j.Settings.Glosses[label] = j.Settings.Glosses.Gloss(label)
		j.Dev = []erc.Conversation{{Utterances: []erc.Utterance{{Text: "Hello.", Label: label}}}}
	}
	corpus, glosses := filepath.Join(dir, "meld.jsonl"), filepath.Join(dir, "glosses.json")
	text, err := json.Marshal(j.Settings.Glosses)
	if err := errors.Join(err, os.WriteFile(glosses, text, 0o600), share(corpus, j.Train)); err != nil {
		return err
	}

	stages, err := timeTraining(ctx, j)
	if err != nil {
		return err
	}
	for _, way := range []string{"tuned", "authors"} {
		theirs, err := peer(ctx, "mplp_peers.py", "train", j.Base, corpus, glosses, way)
		if err != nil {
			return err
		}
		for i, stage := range []string{"stage 1", "stage 2"} {
			work := fmt.Sprintf("%s, %d steps, %.0f tokens", stage, *steps, theirs["tokens"])
			report(work, stages[stage], way+" PyTorch", theirs[fmt.Sprint("stage", i+1)])
		}
	}

	ours, err := timeClassifying(ctx, j)
	if err != nil {
		return err
	}
	theirs, err := peer(ctx, "mplp_peers.py", "classify", j.Base, corpus, glosses)
	report(fmt.Sprintf("classify %d utterances", turns), ours, "tuned PyTorch", theirs["classify"])
	return err
}

// timeTraining returns the time from the start of each stage's first step to the end of its last.
func timeTraining(ctx context.Context, j mplp.Job) (map[string]time.Duration, error) {
	var start time.Time
	took := map[string]time.Duration{}
	j.Progress = func(p erc.Progress) {
		if p.Done == 0 {
			start = time.Now()
		}
		took[p.Task] = time.Since(start)
	}
	_, err := mplp.Train(ctx, j)
	return took, err
}

func timeClassifying(ctx context.Context, j mplp.Job) (time.Duration, error) {
	m, err := erc.Open(ctx, j.Out, erc.WithBackend(j.Backend))
	if err != nil {
		return 0, err
	}
	defer m.Close()
	start := time.Now()
	for _, err := range erc.ClassifyEach(ctx, m, slices.Values(j.Train)) {
		if err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
