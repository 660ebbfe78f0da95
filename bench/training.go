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
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/paraphrase"
)

// sample returns every 30th dialogue of MELD's test set, with the labels of n turns left on.
func sample(n int) (conversations []erc.Conversation, turns int, err error) {
	all, err := meld("test")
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

func compareTraining(ctx context.Context, dir string) (err error) {
	j := mplp.Job{Settings: mplp.Defaults(), Backend: torch.Backend{}}
	if j.Train, _, err = sample(*steps * j.Settings.BatchSize); err != nil {
		return err
	}
	if j.Base, err = hub.Fetch(ctx, *base, nil); err != nil {
		return err
	}
	j.Settings.Epochs1, j.Settings.Glosses = 1, paraphrase.Glosses{}
	return compareSteps(ctx, dir, &j)
}

// compareSteps completes a job, and runs it beside the peers.
func compareSteps(ctx context.Context, dir string, j *mplp.Job) error {
	j.Out, j.CheckpointEvery = filepath.Join(dir, "model"), time.Hour
	for label := range erc.CountLabels(j.Train) {
		j.Settings.Glosses[label] = j.Settings.Glosses.Gloss(label)
		j.Dev = []erc.Conversation{{Utterances: []erc.Utterance{{Text: "Hello.", Label: label}}}}
	}
	corpus, glosses := filepath.Join(dir, "meld.jsonl"), filepath.Join(dir, "glosses.json")
	text, err := json.Marshal(j.Settings.Glosses)
	if err := errors.Join(err, os.WriteFile(glosses, text, 0o600), share(corpus, j.Train)); err != nil {
		return err
	}

	stages, err := timeTraining(ctx, *j)
	if err != nil {
		return err
	}
	for _, way := range []string{"tuned", "authors"} {
		theirs, err := peer(ctx, "mplp_peers.py", "train", corpus, j.Base, glosses, way)
		if err != nil {
			return err
		}
		for i, stage := range []string{"stage 1", "stage 2"} {
			work := fmt.Sprintf("%s, %d steps, %.0f tokens", stage, *steps, theirs["tokens"])
			report(work, stages[stage], way+" PyTorch", theirs[fmt.Sprint("stage", i+1)])
		}
	}
	return nil
}

// timeTraining returns the time that the steps of each stage's last epoch took.
func timeTraining(ctx context.Context, j mplp.Job) (map[string]time.Duration, error) {
	var start time.Time
	took, also := map[string]time.Duration{}, j.Progress
	j.Progress = func(p erc.Progress) {
		if p.Loss == 0 { // no step has this
			start = time.Now()
		}
		if took[p.Task] = time.Since(start); also != nil {
			also(p)
		}
	}
	_, err := mplp.Train(ctx, j)
	return took, err
}
