package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/paraphrase"
)

const defaultBase = "facebook/bart-large"

// mplpFlags are those that only MPLP takes.
type mplpFlags struct {
	stage1, sentiWordNet string
	ablations, glosses   []string
	retriever            retrieverFlags
}

func (m *mplpFlags) add(f *pflag.FlagSet) {
	f.StringVar(&m.stage1, "stage1", "", "MPLP: reuse the first stage of the model in this `folder`")
	f.StringSliceVar(&m.ablations, "ablation", nil, fmt.Sprintf("any of %s", mplp.Ablations()))
	m.retriever.add(f)
	f.StringVar(&m.sentiWordNet, "sentiwordnet", "", "take the labels' glosses from this SentiWordNet `file`")
	f.StringArrayVar(&m.glosses, "gloss", nil, "describe a label in your own words, as `LABEL=TEXT`")
	mplpSettings(new(mplp.Defaults())).add(f)
}

func mplpSettings(s *mplp.Settings) settings {
	return settings{
		{"epochs1", &s.Epochs1, "epochs of stage 1"},
		{"epochs2", &s.Epochs2, "epochs of stage 2"},
		{"warmup1", &s.Warmup1, "share of stage 1 over which the rate rises"},
		{"warmup2", &s.Warmup2, "share of stage 2 over which the rate rises"},
		{"prompt-rate", &s.PromptRate, "peak learning rate of the prompt modules"},
		{"epsilon", &s.Epsilon, "AdamW's epsilon"},
		{"clip", &s.Clip, "limit on the gradients' norm; 0 for none"},
		{"history-dropout", &s.HistoryDropout, "dropout in the history module"},
		{"context", &s.Context, "earlier turns that BART reads"},
		{"max-tokens", &s.MaxTokens, "tokens for those turns and the target"},
		{"k", &s.K, "retrieved utterances in the experience prompt"},
		{"alpha", &s.Alpha, "weight of the paraphrasing loss"},
	}
}

func mplpShared(s *mplp.Settings) settings {
	return sharedSettings(&s.BatchSize, &s.History, &s.Rate, &s.WeightDecay, &s.HeadDropout)
}

// trainer applies the flags to the preset's settings.
func (m *mplpFlags) trainer(s mplp.Settings, n *neuralFlags, status *status) (trainer, error) {
	for _, name := range m.ablations {
		s = s.Ablate(mplp.Ablation(name))
	}
	append(mplpSettings(&s), mplpShared(&s)...).apply(n.given)
	backend, err := n.engine.trainer(status)
	if err := cmp.Or(s.Check(), err, m.retriever.settle(n.given, s.BERTScore)); err != nil {
		return nil, usageError{err}
	}
	return func(ctx context.Context, t task) (outcome, error) {
		j := mplp.Job{
			Settings: s, Train: t.train, Dev: t.dev, Stage1: m.stage1, Backend: backend, Retriever: m.retriever.bm25,
			Out: t.out, TrainOptions: erc.TrainOptions{Force: t.force, Accumulate: n.accumulate, Checkpoints: n.checkpoints, CheckpointEvery: n.every, Progress: status.report},
		}
		if err := m.prepare(ctx, &j, cmp.Or(n.base, defaultBase), status); err != nil {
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
func (m *mplpFlags) prepare(ctx context.Context, j *mplp.Job, base string, status *status) (err error) {
	if j.Settings.Glosses, err = m.readGlosses(erc.CountLabels(j.Train)); err != nil {
		return err
	}
	if err := cmp.Or(j.Check(), try(ctx, j.Backend)); err != nil {
		return err
	}
	if j.Settings.Retrieves() {
		if j.Retriever, err = m.retriever.open(ctx, status); err != nil {
			return err
		}
	}
	if j.Stage1 == "" {
		j.Base, err = fetch(ctx, "base", base, status)
	}
	return err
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
