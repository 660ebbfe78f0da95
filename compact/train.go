package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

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

	erc.TrainOptions
}

// Check finds the faults in a job's settings, data and Out. Train does so too; call it
// to fail before a long download.
func (j Job) Check() error {
	_, err := j.shared().Data()
	return err
}

func (j Job) shared() train.Job {
	return train.Job{
		Settings:     j.Settings,
		Metric:       j.Settings.Metric,
		Exclude:      j.Settings.Exclude,
		Train:        j.Train,
		Dev:          j.Dev,
		Backend:      j.Backend,
		Out:          j.Out,
		TrainOptions: j.TrainOptions,
	}
}

// A Summary says how training went.
type Summary struct {
	DevScore float64  // of the best epoch, by the settings' metric
	Missed   []string // labels of the dev data that the model never got right
}

const stageKey = "training"

// Train keeps the best epoch on the dev data, calibrates the confidences there, and saves
// the model at j.Out. If it is stopped, the same job resumes from the last checkpoint.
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
	lessons, err := newLessons(ctx, base.network, data, j.Teacher, job.Report)
	if err != nil {
		return Summary{}, err
	}
	j.Settings.Epochs = cmp.Or(j.Settings.Epochs, lessons.epochs())
	job.Settings = j.Settings
	record := train.NewRecord(data)
	loop, err := job.Start(ctx, data, record, train.Identity{"the base": base.Digest, "the teacher": lessons.teacher})
	if err != nil {
		return Summary{}, err
	}
	defer func() { err = errors.Join(err, loop.Checkpoints.Close()) }()

	program, err := base.network.program(true)
	if err != nil {
		return Summary{}, err
	}
	result, err := loop.Run(ctx, train.Stage{
		Name: stageKey, Program: program, Weights: base.weights(program),
		Examples: len(lessons.pieces), Batch: lessons.inputs, BatchSize: lessons.piecesInBatch(),
		Epochs: j.Settings.Epochs, Seed: j.Settings.Seed, Optimiser: j.Settings.optimiser(base.network.bert.Width),
		Evaluate: func(ctx context.Context, r graph.Runner) (train.Verdict, error) {
			return base.network.judge(ctx, r, data)
		},
	})
	if err != nil {
		return Summary{}, err
	}
	record.Stages, base.Copies[weightsFile] = []train.Result{result}, loop.Checkpoints.Content(stageKey)
	if err := job.Save(ctx, erc.Info{Kind: kind, Seed: j.Settings.Seed}, data, record, base.Copies); err != nil {
		return Summary{}, err
	}
	return Summary{result.Kept().Score, result.Kept().Missed}, loop.Checkpoints.Discard()
}

// judge scores the dev data as inference would.
func (n network) judge(ctx context.Context, r graph.Runner, data train.Data) (train.Verdict, error) {
	var all []*target
	var labelled []bool
	for _, c := range data.Dev {
		for i, t := range n.reader().Targets(c) {
			all, labelled = append(all, t), append(labelled, c.Utterances[i].Label != "")
		}
	}
	var scores [][]float32
	for batch := range slices.Chunk(all, n.BatchSize) {
		out, err := n.run(ctx, r, batch)
		if err != nil {
			return train.Verdict{}, err
		}
		for i := range batch {
			if labelled[i] {
				scores = append(scores, out["logits"].Row(i))
			}
		}
		labelled = labelled[len(batch):]
	}
	return data.Judge(scores)
}
