package train

import (
	"cmp"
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

// A Job is what training any neural model is given. Each model's own Job documents the fields.
type Job struct {
	Settings   interface{ Check() error }
	Metric     metrics.Metric
	Exclude    []string
	Train, Dev []erc.Conversation

	Backend         graph.TrainingBackend
	Accumulate      int
	Target          folder.Target
	Checkpoints     string
	CheckpointEvery time.Duration
	Progress        func(erc.Progress)
}

// Data finds the faults in a job's settings, data and target.
func (j Job) Data() (Data, error) {
	if err := errors.Join(j.Settings.Check(), Within("accumulate", j.Accumulate, 0, 4096)); err != nil {
		return Data{}, err
	}
	if j.Backend == nil {
		return Data{}, errors.New("training needs a backend, such as torch.Backend{}")
	}
	if err := j.Target.Check(); err != nil {
		return Data{}, err
	}
	if _, err := j.checkpointDir(); err != nil {
		return Data{}, err
	}
	return NewData(j.Train, j.Dev, j.Metric, j.Exclude)
}

func (j Job) checkpointDir() (string, error) {
	out, err := j.Target.Path()
	if err != nil || j.Checkpoints == "" {
		return out + ".checkpoints", err
	}
	dir, err := folder.Target{Dir: j.Checkpoints}.Path()
	if sep := string(filepath.Separator); err == nil && strings.HasPrefix(dir+sep, out+sep) {
		err = fmt.Errorf("the checkpoints cannot be inside %s, which is replaced whole: choose another folder", j.Target.Dir)
	}
	return dir, err
}

// Report calls Progress, if there is one.
func (j Job) Report(p erc.Progress) {
	if j.Progress != nil {
		j.Progress(p)
	}
}

// Start locks the checkpoints, which the caller closes. more is what else decides the
// result, beside the settings and the data.
func (j Job) Start(ctx context.Context, d Data, r Record, more Identity) (Loop, error) {
	if len(j.Dev) == 0 {
		j.Report(erc.Progress{Note: fmt.Sprintf("holding out %d of %d conversations as dev data", len(d.Dev), len(j.Train))})
	}
	id := Identity{"the training data": r.TrainDigest, "the dev data": r.DevDigest, "the format": fmt.Sprint(folder.Format)}
	maps.Copy(id, more)
	var settings map[string]json.RawMessage
	text, err := json.Marshal(j.Settings)
	if err := cmp.Or(err, json.Unmarshal(text, &settings)); err != nil {
		return Loop{}, err
	}
	for name, value := range settings {
		id[strings.ReplaceAll(name, "_", "-")] = string(value) // as its flag is called
	}
	l := Loop{Backend: j.Backend, Passes: max(1, j.Accumulate), Every: cmp.Or(j.CheckpointEvery, 10*time.Minute), Progress: j.Report}
	dir, err := j.checkpointDir()
	if err == nil {
		l.Checkpoints, err = OpenCheckpoints(ctx, dir, id)
	}
	return l, err
}

// Save writes the model's files with the record and the settings. info needs only its kind and seed.
func (j Job) Save(ctx context.Context, info erc.Info, d Data, r Record, files map[string]folder.Content) (err error) {
	info.Labels, info.Metric, info.DevScore = d.Labels, string(j.Metric), r.Final().Score
	if info.Settings, err = json.Marshal(j.Settings); err != nil {
		return err
	}
	files[RecordFile], files[CurvesFile] = folder.JSON(r), func(w io.Writer) error { return r.writeCurves(w, info.Metric) }
	return j.Target.Save(ctx, info, Fingerprints(d.Train), files)
}
