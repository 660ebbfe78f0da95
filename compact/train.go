package compact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/train"
)

// A Job is one run of [Train].
type Job struct {
	Settings Settings
	Train    []erc.Conversation // a single text is a conversation of one turn
	Dev      []erc.Conversation // if empty, about a tenth of Train is held out

	// Base is a Hugging Face folder with an encoder, or a compact model's folder, such as
	// pretrained.Files returns. That model's labels need not be the new ones.
	Base fs.FS
	// Teacher is optional. Its probabilities are part of each labelled turn's target, and
	// all of an unlabelled one's. It needs the labels of the training data.
	Teacher erc.Classifier

	Backend graph.TrainingBackend
	Out     string // the model folder to write
	Force   bool   // replace a model that is at Out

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
	_, err := j.shared().Data()
	return err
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

// A Summary says how training went.
type Summary struct {
	DevScore float64  // of the best epoch, by the settings' metric
	Missed   []string // labels of the dev data that the model never got right
}

const stageKey = "training"

// Train trains a compact model and saves it at j.Out. It keeps the best epoch on the dev data, and
// calibrates the confidences there. If it is stopped, the same job resumes from the last
// checkpoint.
func Train(ctx context.Context, j Job) (_ Summary, err error) {
	job := j.shared()
	data, err := job.Data()
	if err != nil {
		return Summary{}, err
	}
	base, err := openBase(ctx, j.Base, j.Settings, data.Labels)
	if err != nil {
		return Summary{}, fmt.Errorf("cannot start from the base: %w", err)
	}
	defer base.Close()
	teacher, err := askTeacher(ctx, j.Teacher, data, job.Report)
	if err != nil {
		return Summary{}, err
	}
	examples, err := newExamples(ctx, base.network, data, teacher.probabilities)
	if err != nil {
		return Summary{}, err
	}
	if j.Settings.Epochs == 0 {
		j.Settings.Epochs = examples.defaultEpochs()
		job.Settings = j.Settings
	}
	job.Computation, err = erc.NewComputation(computationVersion, base.network.computation)
	if err != nil {
		return Summary{}, err
	}
	stage, err := newStage(j.Settings, base, examples, data)
	if err != nil {
		return Summary{}, err
	}

	record := train.NewRecord(data)
	loop, err := job.Start(ctx, data, record, train.Identity{"the base": base.Digest, "the teacher": teacher.digest})
	if err != nil {
		return Summary{}, err
	}
	defer func() { err = errors.Join(err, loop.Checkpoints.Close()) }()
	result, err := loop.Run(ctx, stage)
	if err != nil {
		return Summary{}, err
	}

	record.Stages = []train.Result{result}
	files := base.Copies
	files[weightsFile] = loop.Checkpoints.Content(stageKey)
	if err := job.Save(ctx, erc.Info{Kind: kind, Seed: j.Settings.Seed}, data, record, files); err != nil {
		return Summary{}, err
	}
	best := result.Kept()
	return Summary{DevScore: best.Score, Missed: best.Missed}, loop.Checkpoints.Discard()
}

func newStage(s Settings, b base, e *examples, data train.Data) (train.Stage, error) {
	program, err := b.network.program(true)
	if err != nil {
		return train.Stage{}, err
	}
	return train.Stage{
		Name:      stageKey,
		Program:   program,
		Weights:   b.weights(program),
		Examples:  len(e.runs),
		Batch:     e.inputs,
		BatchSize: e.runsInBatch(),
		Epochs:    s.Epochs,
		Seed:      s.Seed,
		Optimiser: s.optimiser(b.network.encoder.Width),
		Evaluate: func(ctx context.Context, r graph.Runner) (train.Verdict, error) {
			return b.network.judge(ctx, r, data)
		},
	}, nil
}

// judge scores the dev data as inference would.
func (n network) judge(ctx context.Context, r graph.Runner, data train.Data) (train.Verdict, error) {
	var all []*target
	labelled := map[*target]bool{}
	for _, c := range data.Dev {
		for i, t := range n.reader().Targets(c) {
			all = append(all, t)
			labelled[t] = c.Utterances[i].Label != ""
		}
	}
	var scores [][]float32
	for batch := range slices.Chunk(all, n.BatchSize) {
		out, err := n.run(ctx, r, batch)
		if err != nil {
			return train.Verdict{}, err
		}
		for i, t := range batch {
			if labelled[t] {
				scores = append(scores, out["logits"].Row(i))
			}
		}
	}
	return data.Judge(scores)
}
