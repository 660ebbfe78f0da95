package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/pretrained"
)

// compactFlags are those that only compact takes.
type compactFlags struct{ teacher string }

func (c *compactFlags) add(f *pflag.FlagSet) {
	f.StringVar(&c.teacher, "teacher", "", "compact: also learn the probabilities of the model in this `folder`")
	compactSettings(new(compact.Defaults())).add(f)
}

func compactSettings(s *compact.Settings) settings {
	return settings{
		{"teacher-share", &s.TeacherShare, "the teacher's share of a labelled turn's target"},
		{"epochs", &s.Epochs, "epochs of compact"},
		{"warmup", &s.Warmup, "share of them over which the rate rises"},
		{"head-rate", &s.HeadRate, "peak learning rate of all but the encoder"},
	}
}

func compactShared(s *compact.Settings) settings {
	return sharedSettings(&s.BatchSize, &s.History, &s.Rate, &s.WeightDecay, &s.HeadDropout)
}

func (c *compactFlags) trainer(goal mplp.Settings, n *neuralFlags, status *status) (trainer, error) {
	s := compact.Defaults()
	s.Seed, s.Metric, s.Exclude = goal.Seed, goal.Metric, goal.Exclude
	append(compactSettings(&s), compactShared(&s)...).apply(n.given)
	backend, err := n.engine.trainer(status)
	if err := cmp.Or(s.Check(), err); err != nil {
		return nil, usageError{err}
	}
	return func(ctx context.Context, t task) (outcome, error) {
		j := compact.Job{
			Settings: s, Train: t.train, Dev: t.dev, Base: pretrained.Files(), Backend: backend,
			Out: t.out, TrainOptions: erc.TrainOptions{Force: t.force, Accumulate: n.accumulate, Checkpoints: n.checkpoints, CheckpointEvery: n.every, Progress: status.report},
		}
		if err := cmp.Or(j.Check(), try(ctx, backend)); err != nil {
			return outcome{}, err
		}
		if c.teacher != "" {
			teacher, err := erc.Open(ctx, c.teacher, erc.WithBackend(backend))
			if err != nil {
				return outcome{}, err
			}
			defer teacher.Close()
			j.Teacher = teacher
		}
		if n.base != "" {
			dir, err := fetch(ctx, "base", n.base, status)
			if err != nil {
				return outcome{}, err
			}
			j.Base = os.DirFS(dir)
		}
		summary, err := compact.Train(ctx, j)
		return outcome{[]devScore{{"compact", summary.DevScore}}, summary.Missed}, err
	}, nil
}
