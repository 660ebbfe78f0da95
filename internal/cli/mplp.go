package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/paraphrase"
	"github.com/erc/erc/retriever"
)

const defaultBase = "facebook/bart-large"

// mplpFlags has a flag for each setting. One that is given overrides the preset.
type mplpFlags struct {
	flags                         *pflag.FlagSet
	job                           mplp.Job
	engine                        engineFlags
	base, retriever, sentiWordNet string
	ablations, glosses            []string
	bm25                          retriever.BM25
}

func (m *mplpFlags) add(f *pflag.FlagSet) {
	m.flags = f
	f.StringVar(&m.base, "base", defaultBase, "MPLP: the BART to start from, a Hugging Face name or a folder")
	f.StringVar(&m.job.Stage1, "stage1", "", "reuse the first stage of the model in this `folder`")
	f.StringVar(&m.job.Checkpoints, "checkpoints", "", "the `folder` for checkpoints (default OUT.checkpoints)")
	f.DurationVar(&m.job.CheckpointEvery, "checkpoint-every", 10*time.Minute, "time between checkpoints")
	m.engine.add(f)
	f.StringSliceVar(&m.ablations, "ablation", nil, fmt.Sprintf("any of %s", mplp.Ablations()))
	f.StringVar(&m.retriever, "retriever", "bm25", "finds similar training utterances: bm25")
	f.Float64Var(&m.bm25.K1, "bm25-k1", 1.5, "BM25's k1")
	f.Float64Var(&m.bm25.B, "bm25-b", 0.75, "BM25's b")
	f.StringVar(&m.sentiWordNet, "sentiwordnet", "", "take the labels' glosses from this SentiWordNet `file`")
	f.StringArrayVar(&m.glosses, "gloss", nil, "describe a label in your own words, as `LABEL=TEXT`")
	bindSettings(f, new(mplp.Defaults()))
}

func bindSettings(f *pflag.FlagSet, s *mplp.Settings) {
	integer := func(v *int, name, usage string) { f.IntVar(v, name, *v, usage) }
	number := func(v *float64, name, usage string) { f.Float64Var(v, name, *v, usage) }
	integer(&s.Epochs1, "epochs1", "epochs of stage 1")
	integer(&s.Epochs2, "epochs2", "epochs of stage 2")
	number(&s.Warmup1, "warmup1", "share of stage 1 over which the rate rises")
	number(&s.Warmup2, "warmup2", "share of stage 2 over which the rate rises")
	integer(&s.BatchSize, "batch-size", "utterances in a step")
	number(&s.Rate, "rate", "peak learning rate")
	number(&s.PromptRate, "prompt-rate", "peak learning rate of the prompt modules")
	number(&s.Epsilon, "epsilon", "AdamW's epsilon")
	number(&s.WeightDecay, "weight-decay", "AdamW's weight decay")
	number(&s.Clip, "clip", "limit on the gradients' norm; 0 for none")
	number(&s.HeadDropout, "head-dropout", "dropout in the classifier's head")
	number(&s.HistoryDropout, "history-dropout", "dropout in the history module")
	integer(&s.Context, "context", "earlier turns that BART reads")
	integer(&s.MaxTokens, "max-tokens", "tokens for those turns and the target")
	integer(&s.History, "history", "earlier turns in the history prompt")
	integer(&s.K, "k", "retrieved utterances in the experience prompt")
	number(&s.Alpha, "alpha", "weight of the paraphrasing loss")
}

// trainer applies the flags to the preset's settings.
func (m *mplpFlags) trainer(s mplp.Settings, status *status) (_ trainer, err error) {
	for _, name := range m.ablations {
		s = s.Ablate(mplp.Ablation(name))
	}
	onPreset := pflag.NewFlagSet("", pflag.ContinueOnError)
	bindSettings(onPreset, &s)
	onPreset.VisitAll(func(f *pflag.Flag) {
		if given := m.flags.Lookup(f.Name); given.Changed {
			_ = f.Value.Set(given.Value.String()) // it has been parsed once
		}
	})
	switch err := s.Check(); {
	case err != nil:
		return nil, usageError{err}
	case m.retriever != "bm25":
		return nil, usagef("unknown retriever %q: use bm25", m.retriever)
	case m.bm25.K1 == 0:
		return nil, usagef("--bm25-k1 must be above 0")
	}
	j := m.job
	j.Settings, j.Retriever, j.Progress = s, m.bm25, status.report
	if j.Backend, err = m.engine.open(); err != nil {
		return nil, err
	}
	return func(ctx context.Context, t task) (outcome, error) {
		j.Train, j.Dev, j.Out, j.Force = t.train, t.dev, t.out, t.force
		if err := m.prepare(ctx, &j, status); err != nil {
			return outcome{}, err
		}
		summary, err := mplp.Train(ctx, j)
		o := outcome{missed: summary.Missed}
		for i, score := range summary.DevScores {
			o.scores = append(o.scores, devScore{fmt.Sprint("stage ", i+1), score})
		}
		return o, err
	}, nil
}

// prepare finds what it can that is wrong, and only then downloads.
func (m *mplpFlags) prepare(ctx context.Context, j *mplp.Job, status *status) (err error) {
	if j.Settings.Glosses, err = m.readGlosses(erc.CountLabels(j.Train)); err != nil {
		return err
	}
	if err := j.Check(); err != nil {
		return err
	}
	if err := try(ctx, j.Backend); err != nil || j.Stage1 != "" {
		return err
	}
	if j.Base, err = hub.Fetch(ctx, m.base, status.download); err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	return nil
}

// readGlosses takes the count of each label in the training data.
func (m *mplpFlags) readGlosses(labels map[string]int) (paraphrase.Glosses, error) {
	own, err := pairs("gloss", "LABEL=TEXT", m.glosses)
	for label := range own {
		if labels[label] == 0 {
			return nil, fmt.Errorf("--gloss names %q, and the labels are %q", label, slices.Sorted(maps.Keys(labels)))
		}
	}
	if err != nil || m.sentiWordNet == "" {
		return own, err
	}
	file, err := os.Open(m.sentiWordNet)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	glosses, err := paraphrase.ReadSentiWordNet(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", m.sentiWordNet, err)
	}
	maps.Copy(glosses, own)
	return glosses, nil
}
