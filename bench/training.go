//go:build libtorch

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/paraphrase"
)

func compareTraining(ctx context.Context, dir string) error {
	settings := mplp.Defaults()
	settings.Epochs1 = 1
	settings.Glosses = paraphrase.Glosses{}
	conversations, err := readMELDSample()
	if err != nil {
		return err
	}
	if err := keepLabels(conversations, *stepsFlag*settings.BatchSize); err != nil {
		return err
	}
	bart, err := hub.Fetch(ctx, *baseFlag, nil)
	if err != nil {
		return err
	}
	return compareSteps(ctx, dir, &mplp.Job{Settings: settings, Base: bart, Backend: torch.Backend{}, Train: conversations})
}

// keepLabels removes the labels of all but count turns, which it draws at random.
func keepLabels(conversations []erc.Conversation, count int) error {
	var turns []*erc.Utterance
	for _, c := range conversations {
		for i := range c.Utterances {
			turns = append(turns, &c.Utterances[i])
		}
	}
	if count > len(turns) {
		return fmt.Errorf("the sample has only %d utterances: lower -steps", len(turns))
	}
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(turns))
	for _, i := range order[count:] {
		turns[i].Label = ""
	}
	return nil
}

// compareSteps fills in the rest of a job, and runs it beside the peers.
func compareSteps(ctx context.Context, dir string, job *mplp.Job) error {
	job.Out = filepath.Join(dir, "model")
	job.CheckpointEvery = time.Hour
	for label := range erc.CountLabels(job.Train) {
		job.Settings.Glosses[label] = job.Settings.Glosses.Gloss(label)
		// With a dev set of its own, training holds out none of its turns. Any label will do.
		job.Dev = []erc.Conversation{{Utterances: []erc.Utterance{{Text: "Hello.", Label: label}}}}
	}

	corpusPath := filepath.Join(dir, "meld.jsonl")
	if err := writeCorpus(corpusPath, job.Train); err != nil {
		return err
	}
	glosses, err := json.Marshal(job.Settings.Glosses)
	if err != nil {
		return err
	}
	glossesPath := filepath.Join(dir, "glosses.json")
	if err := os.WriteFile(glossesPath, glosses, 0o600); err != nil {
		return err
	}

	ours, err := timeTraining(ctx, *job)
	if err != nil {
		return err
	}
	for _, recipe := range []string{"tuned", "authors"} {
		theirs, err := runPeer(ctx, "mplp_peers.py", "train", corpusPath, job.Base, glossesPath, recipe)
		if err != nil {
			return err
		}
		for _, stage := range []int{1, 2} {
			task := fmt.Sprintf("stage %d", stage)
			work := fmt.Sprintf("%s, %d steps, %.0f tokens", task, *stepsFlag, theirs["tokens"])
			report(work, ours[task], recipe+" PyTorch", theirs[fmt.Sprintf("stage%d", stage)])
		}
	}
	return nil
}

// timeTraining returns, for each stage, the time that the steps of its last epoch took.
func timeTraining(ctx context.Context, job mplp.Job) (map[string]time.Duration, error) {
	var start time.Time
	took := map[string]time.Duration{}
	callersProgress := job.Progress
	job.Progress = func(p erc.Progress) {
		isStep := p.Loss != 0
		if !isStep {
			start = time.Now()
		}
		took[p.Task] = time.Since(start)
		if callersProgress != nil {
			callersProgress(p)
		}
	}
	if _, err := mplp.Train(ctx, job); err != nil {
		return nil, err
	}
	return took, nil
}
