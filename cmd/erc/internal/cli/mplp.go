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
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/hub"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/paraphrase"
)

const defaultBase = "facebook/bart-large"

// mplpFlags are those that only MPLP takes.
type mplpFlags struct {
	stage1       string
	ablations    []string
	retriever    retrieverFlags
	sentiWordNet string
	glosses      []string
}

func (m *mplpFlags) add(f *pflag.FlagSet) {
	f.StringVar(&m.stage1, "stage1", "", "MPLP: reuse the first stage of the model in this `folder`")
	f.StringSliceVar(&m.ablations, "ablation", nil, fmt.Sprintf("any of %s", mplp.Ablations()))
	m.retriever.add(f)
	f.StringVar(&m.sentiWordNet, "sentiwordnet", "", "take the labels' glosses from this SentiWordNet `file`")
	f.StringArrayVar(&m.glosses, "gloss", nil, "describe a label in your own words, as `LABEL=TEXT`")
	defaults := mplp.Defaults()
	bindMPLPSettings(f, &defaults)
}

// bindMPLPSettings defines the flags for MPLP's own settings. They write to s, and take their
// defaults from it.
func bindMPLPSettings(f *pflag.FlagSet, s *mplp.Settings) {
	bindInt(f, &s.Epochs1, "epochs1", "epochs of stage 1")
	bindInt(f, &s.Epochs2, "epochs2", "epochs of stage 2")
	bindFloat(f, &s.Warmup1, "warmup1", "fraction of stage 1 over which the rate rises")
	bindFloat(f, &s.Warmup2, "warmup2", "fraction of stage 2 over which the rate rises")
	bindFloat(f, &s.PromptRate, "prompt-rate", "peak learning rate of the prompt modules")
	bindFloat(f, &s.Epsilon, "epsilon", "AdamW's epsilon")
	bindFloat(f, &s.Clip, "clip", "limit on the gradients' norm; 0 for none")
	bindFloat(f, &s.HistoryDropout, "history-dropout", "dropout in the history module")
	bindInt(f, &s.Context, "context", "earlier turns that BART reads")
	bindInt(f, &s.MaxTokens, "max-tokens", "tokens for those turns and the target")
	bindInt(f, &s.K, "k", "retrieved utterances in the experience prompt")
	bindFloat(f, &s.Alpha, "alpha", "weight of the paraphrasing loss")
}

func sharedFieldsOfMPLP(s *mplp.Settings) sharedFields {
	return sharedFields{
		batchSize:   &s.BatchSize,
		history:     &s.History,
		rate:        &s.Rate,
		weightDecay: &s.WeightDecay,
		headDropout: &s.HeadDropout,
	}
}

type mplpTrainer struct {
	mplpFlags
	neural   neuralFlags
	settings mplp.Settings
	backend  graph.TrainingBackend
	status   *status
}

// newMPLPTrainer returns a trainer with checked settings, a backend and a choice of retriever. The
// settings start as s, the preset's; the ablations change them first, and then the other flags.
func newMPLPTrainer(s mplp.Settings, flags mplpFlags, neural neuralFlags, status *status) (trainer, error) {
	for _, name := range flags.ablations {
		s = s.Ablate(mplp.Ablation(name))
	}
	neural.applyGiven(func(f *pflag.FlagSet) {
		bindMPLPSettings(f, &s)
		sharedFieldsOfMPLP(&s).bind(f)
	})
	if err := s.Check(); err != nil {
		return nil, usageError{err}
	}
	backend, err := neural.backend.openForTraining(status)
	if err != nil {
		return nil, err
	}
	if err := flags.retriever.choose(neural.commandLine, s.BERTScore); err != nil {
		return nil, err
	}
	return mplpTrainer{mplpFlags: flags, neural: neural, settings: s, backend: backend, status: status}, nil
}

func (t mplpTrainer) train(ctx context.Context, task trainingTask) (trainingResult, error) {
	job, err := t.newJob(ctx, task)
	if err != nil {
		return trainingResult{}, err
	}
	summary, err := mplp.Train(ctx, job)
	if err != nil {
		return trainingResult{}, err
	}
	result := trainingResult{missed: summary.Missed}
	for i, score := range summary.DevScores {
		result.scores = append(result.scores, devScore{name: fmt.Sprint("stage ", i+1), value: score})
	}
	return result, nil
}

// newJob builds the training job, and downloads any base model or retriever's encoder that it
// needs. It makes every check that it can before downloading.
func (t mplpTrainer) newJob(ctx context.Context, task trainingTask) (mplp.Job, error) {
	glosses, err := t.readGlosses(erc.CountLabels(task.train))
	if err != nil {
		return mplp.Job{}, err
	}
	job := mplp.Job{
		Settings:        t.settings,
		Train:           task.train,
		Dev:             task.dev,
		Stage1:          t.stage1,
		Retriever:       t.retriever.bm25, // lets the job be checked before BERTScore's encoder is downloaded
		Backend:         t.backend,
		Out:             task.out,
		Force:           task.force,
		Accumulate:      t.neural.accumulate,
		Checkpoints:     t.neural.checkpoints,
		CheckpointEvery: t.neural.checkpointEvery,
		Progress:        t.status.progress,
	}
	job.Settings.Glosses = glosses
	if err := job.Check(); err != nil {
		return mplp.Job{}, err
	}
	if err := checkBackend(ctx, t.backend); err != nil {
		return mplp.Job{}, err
	}

	if job.Settings.Retrieves() {
		job.Retriever, err = t.retriever.open(ctx, t.status)
		if err != nil {
			return mplp.Job{}, err
		}
	}
	if job.Stage1 == "" {
		job.Base, err = fetchCheckpoint(ctx, "base", cmp.Or(t.neural.base, defaultBase), hub.CheckBART, t.status)
		if err != nil {
			return mplp.Job{}, err
		}
	}
	return job, nil
}

// readGlosses returns the labels' descriptions from --sentiwordnet, overridden by those of --gloss.
// It refuses a --gloss for a label that is not in labelCounts, the training data's.
func (m mplpFlags) readGlosses(labelCounts map[string]int) (paraphrase.Glosses, error) {
	given, err := parsePairs("gloss", "LABEL=TEXT", m.glosses)
	if err != nil {
		return nil, err
	}
	for label := range given {
		if labelCounts[label] == 0 {
			return nil, fmt.Errorf("--gloss names %q, and the labels are %q", label, slices.Sorted(maps.Keys(labelCounts)))
		}
	}
	if m.sentiWordNet == "" {
		return given, nil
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
	maps.Copy(glosses, given)
	return glosses, nil
}
