package cli

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/pretrained"
)

// compactFlags are those that only compact takes.
type compactFlags struct{ teacher string }

func (c *compactFlags) add(f *pflag.FlagSet) {
	f.StringVar(&c.teacher, "teacher", "", "compact: also learn the probabilities of the model in this `folder`, or a Hugging Face classifier of this name")
	defaults := compact.Defaults()
	bindCompactSettings(f, &defaults)
}

// bindCompactSettings defines the flags for compact's own settings. They write to s, and take their
// defaults from it.
func bindCompactSettings(f *pflag.FlagSet, s *compact.Settings) {
	bindFloat(f, &s.TeacherShare, "teacher-share", "the teacher's share of a labelled turn's target")
	bindInt(f, &s.Epochs, "epochs", "epochs of compact")
	bindFloat(f, &s.Warmup, "warmup", "fraction of compact's training over which the rate rises")
	bindFloat(f, &s.HeadRate, "head-rate", "peak learning rate of all but the encoder")
}

func sharedFieldsOfCompact(s *compact.Settings) sharedFields {
	return sharedFields{
		batchSize:   &s.BatchSize,
		history:     &s.History,
		rate:        &s.Rate,
		weightDecay: &s.WeightDecay,
		headDropout: &s.HeadDropout,
	}
}

type compactTrainer struct {
	compactFlags
	neural   neuralFlags
	settings compact.Settings
	backend  graph.TrainingBackend
	status   *status
}

// newCompactTrainer returns a trainer with checked settings and a backend. The settings are
// compact's defaults, with the seed, metric and excluded labels of common and any flags given.
func newCompactTrainer(common mplp.Settings, flags compactFlags, neural neuralFlags, status *status) (trainer, error) {
	s := compact.Defaults()
	s.Seed = common.Seed
	s.Metric = common.Metric
	s.Exclude = common.Exclude
	neural.applyGiven(func(f *pflag.FlagSet) {
		bindCompactSettings(f, &s)
		sharedFieldsOfCompact(&s).bind(f)
	})
	if err := s.Check(); err != nil {
		return nil, usageError{err}
	}
	backend, err := neural.backend.openForTraining(status)
	if err != nil {
		return nil, err
	}
	return compactTrainer{compactFlags: flags, neural: neural, settings: s, backend: backend, status: status}, nil
}

// train trains and saves a compact model, downloading any teacher or base that the flags name. It
// makes every check that it can before downloading.
func (t compactTrainer) train(ctx context.Context, task trainingTask) (trainingResult, error) {
	job := compact.Job{
		Settings:        t.settings,
		Train:           task.train,
		Dev:             task.dev,
		Base:            pretrained.Files(),
		Backend:         t.backend,
		Out:             task.out,
		Force:           task.force,
		Accumulate:      t.neural.accumulate,
		Checkpoints:     t.neural.checkpoints,
		CheckpointEvery: t.neural.checkpointEvery,
		Progress:        t.status.progress,
	}
	if err := job.Check(); err != nil {
		return trainingResult{}, err
	}
	if err := checkBackend(ctx, t.backend); err != nil {
		return trainingResult{}, err
	}
	if t.teacher != "" {
		dir, err := fetchModel(ctx, "teacher", t.teacher, t.status)
		if err != nil {
			return trainingResult{}, err
		}
		teacher, err := erc.Open(ctx, dir, erc.WithBackend(t.backend))
		if err != nil {
			return trainingResult{}, err
		}
		defer teacher.Close()
		job.Teacher = teacher
	}
	if t.neural.base != "" {
		dir, err := fetchCheckpoint(ctx, "base", t.neural.base, hub.CheckEncoder, t.status)
		if err != nil {
			return trainingResult{}, err
		}
		job.Base = os.DirFS(dir)
	}

	summary, err := compact.Train(ctx, job)
	if err != nil {
		return trainingResult{}, err
	}
	scores := []devScore{{name: "compact", value: summary.DevScore}}
	return trainingResult{scores: scores, missed: summary.Missed}, nil
}
