package mplp

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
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
	Retriever erc.Retriever // BM25 if nil

	Out   string // the model folder to write
	Force bool   // replace a model that is at Out

	Checkpoints     string        // a folder; Out + ".checkpoints" if empty
	CheckpointEvery time.Duration // 10 minutes if 0

	Progress func(erc.Progress) // optional
}

// Check finds the faults in a job's settings, data and Out. Train does so too; call it
// to fail before a long download.
func (j Job) Check() error {
	_, err := j.data()
	return err
}

func (j Job) data() (train.Data, error) {
	if err := j.Settings.Check(); err != nil {
		return train.Data{}, err
	}
	if j.Backend == nil {
		return train.Data{}, errors.New("MPLP needs a backend to train on, such as torch.Backend{}")
	}
	if err := j.target().Check(); err != nil {
		return train.Data{}, err
	}
	if _, err := j.checkpointDir(); err != nil {
		return train.Data{}, err
	}
	return train.NewData(j.Train, j.Dev, j.Settings.Metric, j.Settings.Exclude)
}

func (j Job) target() folder.Target { return folder.Target{Dir: j.Out, Force: j.Force} }

func (j Job) checkpointDir() (string, error) {
	out, err := j.target().Path()
	if err != nil || j.Checkpoints == "" {
		return out + ".checkpoints", err
	}
	dir, err := folder.Target{Dir: j.Checkpoints}.Path()
	if sep := string(filepath.Separator); err == nil && strings.HasPrefix(dir+sep, out+sep) {
		err = fmt.Errorf("the checkpoints cannot be inside %s, which is replaced whole: choose another folder", j.Out)
	}
	return dir, err
}

// identity returns each setting under the name of its flag.
func (s Settings) identity() (train.Identity, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	err = json.Unmarshal(text, &fields)
	id := train.Identity{}
	for name, value := range fields {
		id[strings.ReplaceAll(name, "_", "-")] = string(value)
	}
	return id, err
}
