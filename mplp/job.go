package mplp

import (
	"errors"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/train"
)

// A Job is one run of [Train].
type Job struct {
	Settings Settings
	Train    []erc.Conversation
	Dev      []erc.Conversation // if empty, about a tenth of Train is held out

	// Base is a Hugging Face folder with a BART, as hub.Fetch returns. Stage1, in its
	// place, is an MPLP folder trained on the same data, whose first stage is reused.
	Base, Stage1 string

	Backend   graph.TrainingBackend
	Retriever erc.Retriever // BM25 if nil, which Settings.BERTScore forbids
	Out       string        // the model folder to write
	Force     bool          // replace a model that is at Out

	// Accumulate is how many passes each batch is divided into, to save memory; 0 means 1.
	// The gradient is the same, so a run can resume with another value.
	Accumulate int

	Checkpoints     string        // a folder; if empty, Out + ".checkpoints", or one inside a mounted Out
	CheckpointEvery time.Duration // 10 minutes if 0

	Progress func(erc.Progress) // optional
}

// Check finds the faults in a job's settings, data and Out. Train does so too; call it
// to fail before a long download.
func (j Job) Check() error {
	_, err := j.data()
	return err
}

// data checks the job, and returns its training and dev data.
func (j Job) data() (train.Data, error) {
	data, err := j.shared().Data()
	if err != nil {
		return train.Data{}, err
	}
	if j.Settings.BERTScore && j.Settings.Retrieves() && j.Retriever == nil {
		return train.Data{}, errors.New("the preset retrieves with BERTScore: set Job.Retriever to one from retriever.NewBERTScore, or to retriever.BM25{}")
	}
	return data, nil
}

func (j Job) shared() train.Job {
	return train.Job{
		Settings:        j.Settings,
		Metric:          j.Settings.Metric,
		Exclude:         j.Settings.Exclude,
		Train:           j.Train,
		Dev:             j.Dev,
		Backend:         j.Backend,
		Out:             j.Out,
		Force:           j.Force,
		Accumulate:      j.Accumulate,
		Checkpoints:     j.Checkpoints,
		CheckpointEvery: j.CheckpointEvery,
		Progress:        j.Progress,
	}
}
