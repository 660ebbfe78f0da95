package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/erc/erc/mplp"
	"github.com/erc/erc/paraphrase"
	"github.com/erc/erc/retriever"
)

// mplpFlags has a flag for each setting. One that is given overrides the preset.
type mplpFlags struct {
	given              mplp.Settings
	preset, retriever  string
	sentiWordNet       string
	ablations, glosses []string
	exclude            []string
	bm25               retriever.BM25
}

func (m *mplpFlags) add(f *pflag.FlagSet) {
	m.given = mplp.Defaults()
	f.StringVar(&m.preset, "preset", "meld", "the paper's settings for meld, iemocap or dailydialog")
	f.StringSliceVar(&m.ablations, "ablation", nil, fmt.Sprintf("any of %s", mplp.Ablations()))
	f.StringVar(&m.retriever, "retriever", "bm25", "finds similar training utterances: bm25")
	f.Float64Var(&m.bm25.K1, "bm25-k1", 1.5, "BM25's k1")
	f.Float64Var(&m.bm25.B, "bm25-b", 0.75, "BM25's b")
	f.StringVar(&m.sentiWordNet, "sentiwordnet", "", "take the labels' glosses from this SentiWordNet `file`")
	f.StringArrayVar(&m.glosses, "gloss", nil, "describe a label in your own words, as `LABEL=TEXT`")
	f.StringArrayVar(&m.exclude, "exclude", nil, "leave this `label` out of the metric")
	bindSettings(f, &m.given)
}

func bindSettings(f *pflag.FlagSet, s *mplp.Settings) {
	f.StringVar((*string)(&s.Metric), "metric", string(s.Metric), "selects the best epoch: weighted-f1, macro-f1, micro-f1 or accuracy")
	f.Uint64Var(&s.Seed, "seed", s.Seed, "decides new weights, shuffling and dropout")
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

func (m *mplpFlags) apply(f *pflag.FlagSet, j *mplp.Job) error {
	s, err := mplp.Preset(m.preset)
	if err != nil {
		return usageError{err}
	}
	for _, name := range m.ablations {
		s = s.Ablate(mplp.Ablation(name))
	}
	onPreset := pflag.NewFlagSet("", pflag.ContinueOnError)
	bindSettings(onPreset, &s)
	f.Visit(func(given *pflag.Flag) { _ = onPreset.Set(given.Name, given.Value.String()) }) // other flags are unknown to it
	if f.Changed("exclude") {
		s.Exclude = m.exclude
	}
	if err := s.Check(); err != nil {
		return usageError{err}
	}
	if m.retriever != "bm25" {
		return usagef("unknown retriever %q: use bm25", m.retriever)
	}
	if m.bm25.K1 == 0 {
		return usagef("--bm25-k1 must be above 0")
	}
	j.Settings, j.Retriever = s, m.bm25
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

// pairs parses the values of a repeated flag, each KEY=VALUE.
func pairs(flag, form string, values []string) (map[string]string, error) {
	parsed := map[string]string{}
	for _, pair := range values {
		key, value, _ := strings.Cut(pair, "=")
		if key, value = strings.TrimSpace(key), strings.TrimSpace(value); key == "" || value == "" {
			return nil, usagef("--%s takes %s", flag, form)
		}
		parsed[key] = value
	}
	return parsed, nil
}
