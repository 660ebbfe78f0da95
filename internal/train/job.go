package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/metrics"
)

const (
	maxAccumulate          = 4096
	defaultCheckpointEvery = 10 * time.Minute
)

// Settings are a model's own settings, which marshal to a JSON object.
type Settings interface{ Check() error }

// A Job is what training any neural model is given, and has all the logic that their jobs
// share. compact.Job and mplp.Job copy their fields into it, and document them.
type Job struct {
	Settings    Settings
	Computation erc.Computation // saved with the model; checkpoints from another are refused
	Metric      metrics.Metric
	Exclude     []string
	Train, Dev  []erc.Conversation
	Backend     graph.TrainingBackend
	Out         string
	Force       bool

	Accumulate      int
	Checkpoints     string
	CheckpointEvery time.Duration
	Progress        func(erc.Progress)
}

// Data checks the job's settings, destination and data, and returns the data to train on.
func (j Job) Data() (Data, error) {
	if err := j.Settings.Check(); err != nil {
		return Data{}, err
	}
	if err := Within("accumulate", j.Accumulate, 0, maxAccumulate); err != nil {
		return Data{}, err
	}
	if j.Backend == nil {
		return Data{}, errors.New("training needs a backend, such as torch.Backend{}")
	}
	if err := erc.CheckSave(j.Out, j.Force); err != nil {
		return Data{}, err
	}
	if _, err := j.checkpointDir(); err != nil {
		return Data{}, err
	}
	return NewData(j.Train, j.Dev, j.Metric, j.Exclude)
}

// checkpointDir returns the folder for checkpoints: j.Checkpoints, or else the default for j.Out.
// It refuses a j.Checkpoints inside j.Out, which saving replaces.
func (j Job) checkpointDir() (string, error) {
	target := folder.Target{Dir: j.Out}
	if j.Checkpoints == "" {
		return target.CheckpointDir()
	}
	out, err := target.Path()
	if err != nil {
		return "", err
	}
	dir, err := folder.Target{Dir: j.Checkpoints}.Path()
	if err != nil {
		return "", err
	}
	const separator = string(filepath.Separator)
	if strings.HasPrefix(dir+separator, out+separator) {
		return "", fmt.Errorf("the checkpoints cannot be inside %s, which is replaced whole: choose another folder", j.Out)
	}
	return dir, nil
}

// Report calls Progress, if there is one.
func (j Job) Report(p erc.Progress) {
	if j.Progress != nil {
		j.Progress(p)
	}
}

// Start opens and locks the checkpoints, and returns a loop that trains with them. The caller must
// close the loop's Checkpoints. more holds whatever decides the result besides the settings and the
// data; checkpoints are resumed only if all of these match.
func (j Job) Start(ctx context.Context, d Data, r Record, more Identity) (Loop, error) {
	if len(j.Dev) == 0 {
		j.Report(erc.Progress{Note: fmt.Sprintf("holding out %d of %d conversations as dev data", len(d.Dev), len(j.Train))})
	}
	id, err := j.identity(r)
	if err != nil {
		return Loop{}, err
	}
	maps.Copy(id, more)
	dir, err := j.checkpointDir()
	if err != nil {
		return Loop{}, err
	}
	checkpoints, err := OpenCheckpoints(ctx, dir, id)
	if err != nil {
		return Loop{}, err
	}
	loop := Loop{
		Backend:     j.Backend,
		Passes:      max(1, j.Accumulate),
		Checkpoints: checkpoints,
		Every:       j.CheckpointEvery,
		Progress:    j.Report,
	}
	if loop.Every == 0 {
		loop.Every = defaultCheckpointEvery
	}
	return loop, nil
}

// identity lists the data and the settings, which a checkpoint must share to be resumed.
func (j Job) identity(r Record) (Identity, error) {
	id := Identity{
		"the training data": r.TrainDigest,
		"the dev data":      r.DevDigest,
		"the format":        checkpointFormat,
	}
	if c := j.Computation; c.Version != 0 {
		id["the computation"] = fmt.Sprintf("version %d %s", c.Version, c.Details)
	}
	text, err := json.Marshal(j.Settings)
	if err != nil {
		return nil, err
	}
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(text, &settings); err != nil {
		return nil, err
	}
	for name, value := range settings {
		id[strings.ReplaceAll(name, "_", "-")] = string(value) // as other errors spell a setting's name
	}
	return id, nil
}

// Save writes the model's files, with the record of training and the settings. The caller
// fills in only the kind and the seed of info.
func (j Job) Save(ctx context.Context, info erc.Info, d Data, r Record, files map[string]folder.Content) error {
	settings, err := json.Marshal(j.Settings)
	if err != nil {
		return err
	}
	info.Labels = d.Labels
	info.Metric = string(j.Metric)
	info.DevScore = r.Final().Score
	info.Settings = settings
	info.Computation = j.Computation

	files[RecordFile] = folder.JSON(r)
	files[CurvesFile] = func(w io.Writer) error { return r.writeCurves(w, info.Metric) }
	model := erc.Folder{Info: info, Files: files, TrainedOn: Fingerprints(d.Train)}
	return model.Save(ctx, j.Out, j.Force)
}
