package mplp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/paraphrase"
)

// Settings decide what training makes. Start from [Defaults] or [Preset].
type Settings struct {
	Seed    uint64         `json:"seed"`
	Metric  metrics.Metric `json:"metric"`  // selects the epoch; macro F1 also weights the classes in the loss
	Exclude []string       `json:"exclude"` // labels that the metric leaves out

	Context   int     `json:"context"`    // earlier turns that BART reads
	MaxTokens int     `json:"max_tokens"` // for those turns and the target together
	History   int     `json:"history"`    // earlier turns in the history prompt
	K         int     `json:"k"`          // retrieved utterances in the experience prompt
	Alpha     float64 `json:"alpha"`      // weight of the paraphrasing loss

	// BERTScore is set by the presets for which the paper retrieves with it. The job's own
	// retriever is what counts, and what the folder records.
	BERTScore bool `json:"-"`

	Glosses   paraphrase.Glosses `json:"glosses"`   // take the place of built-in ones
	Ablations []Ablation         `json:"ablations"` // see [Settings.Ablate]

	Epochs1 int     `json:"epochs1"`
	Epochs2 int     `json:"epochs2"`
	Warmup1 float64 `json:"warmup1"` // the fraction of stage 1 over which the rate rises
	Warmup2 float64 `json:"warmup2"`

	BatchSize      int     `json:"batch_size"`
	Rate           float64 `json:"rate"`
	PromptRate     float64 `json:"prompt_rate"` // for the history and experience modules
	Epsilon        float64 `json:"epsilon"`
	WeightDecay    float64 `json:"weight_decay"`
	Clip           float64 `json:"clip"` // 0 for none
	HeadDropout    float64 `json:"head_dropout"`
	HistoryDropout float64 `json:"history_dropout"`
}

// Defaults returns the paper's settings for MELD, which suit any label set, with BM25.
func Defaults() Settings {
	return Settings{
		Seed:           1,
		Metric:         metrics.WeightedF1,
		Context:        5,
		MaxTokens:      128,
		History:        20,
		K:              3,
		Alpha:          0.3,
		Epochs1:        4,
		Epochs2:        1,
		Warmup1:        0.6,
		Warmup2:        0.6,
		BatchSize:      8,
		Rate:           2e-5,
		PromptRate:     2e-3,
		Epsilon:        1e-6,
		WeightDecay:    0.01,
		Clip:           1,
		HeadDropout:    0.3,
		HistoryDropout: 0.2,
	}
}

// Preset returns the paper's settings for "meld", "iemocap" or "dailydialog".
func Preset(name string) (Settings, error) {
	s := Defaults()
	switch name {
	case "meld":
		s.BERTScore = true
	case "iemocap":
		s.BERTScore = true
		s.Epochs1 = 10
		s.Warmup1 = 0.8
		s.MaxTokens = 160
		s.Alpha = 0.1
	case "dailydialog":
		s.Warmup1 = 0.3
		s.Warmup2 = 0.3
		s.K = 5
		s.Alpha = 0.2
		s.Metric = metrics.MicroF1
		s.Exclude = []string{"none"}
	default:
		return s, fmt.Errorf("unknown preset %q: use meld, iemocap or dailydialog", name)
	}
	return s, nil
}

// An Ablation is one of the paper's variants of stage 2.
type Ablation string

// The ablations.
const (
	Stage1Only   Ablation = "stage1-only"
	NoHistory    Ablation = "no-history"
	NoExperience Ablation = "no-experience"
	Add          Ablation = "add"    // the two vectors are added to the decoder's output, in place of prompts
	Concat       Ablation = "concat" // they are joined to it, under a new head
	NoParaphrase Ablation = "no-paraphrase"
	Adjective    Ablation = "adjective"     // the label's adjective stands in for its gloss
	SpecialToken Ablation = "special-token" // a new token for each label does
)

// Ablations lists them all.
func Ablations() []Ablation {
	return []Ablation{Stage1Only, NoHistory, NoExperience, Add, Concat, NoParaphrase, Adjective, SpecialToken}
}

// Ablate returns s with more ablations. [Concat] also gets 3 epochs for its new head.
func (s Settings) Ablate(ablations ...Ablation) Settings {
	all := slices.Concat(s.Ablations, ablations)
	slices.Sort(all)
	s.Ablations = slices.Compact(all)
	if slices.Contains(ablations, Concat) {
		s.Epochs2 = 3
	}
	return s
}

// count returns how many of the ablations s has.
func (s Settings) count(ablations ...Ablation) int {
	n := 0
	for _, a := range ablations {
		if slices.Contains(s.Ablations, a) {
			n++
		}
	}
	return n
}

func (s Settings) has(ablations ...Ablation) bool { return s.count(ablations...) > 0 }
func (s Settings) twoStages() bool                { return !s.has(Stage1Only) }
func (s Settings) usesHistory() bool              { return !s.has(Stage1Only, NoHistory) }

func (s Settings) stages() int {
	if s.twoStages() {
		return 2
	}
	return 1
}

// Retrieves reports whether the model has the experience prompt, and so uses a retriever.
func (s Settings) Retrieves() bool { return !s.has(Stage1Only, NoExperience) }

// prompts returns how many vectors stage 2's encoder reads.
func (s Settings) prompts() int {
	if s.has(Add, Concat) {
		return 0
	}
	return 2 - s.count(NoHistory, NoExperience)
}

// remembered returns how many earlier turns one prediction reads directly.
func (s Settings) remembered() int {
	if s.usesHistory() {
		return max(s.Context, s.History)
	}
	return s.Context
}

// Check returns an error that names each setting that is out of range.
func (s Settings) Check() error {
	errs := []error{
		train.Within("context", s.Context, 0, 1000),
		train.Within("max-tokens", s.MaxTokens, 1, 100_000),
		train.Within("history", s.History, 1, 1000),
		train.Within("k", s.K, 1, 1000),
		train.Within("alpha", s.Alpha, 0, 1000),
		train.Within("epochs1", s.Epochs1, 1, 100_000),
		train.Within("epochs2", s.Epochs2, 1, 100_000),
		train.Within("warmup1", s.Warmup1, 0, 1),
		train.Within("warmup2", s.Warmup2, 0, 1),
		train.Within("batch-size", s.BatchSize, 1, 4096),
		train.Within("rate", s.Rate, 0, math.MaxFloat32),
		train.Within("prompt-rate", s.PromptRate, 0, math.MaxFloat32),
		train.Within("epsilon", s.Epsilon, 1e-20, 1),
		train.Within("weight-decay", s.WeightDecay, 0, 1000),
		train.Within("clip", s.Clip, 0, math.MaxFloat32),
		train.Within("head-dropout", s.HeadDropout, 0, 0.99),
		train.Within("history-dropout", s.HistoryDropout, 0, 0.99),
	}
	if _, err := s.Metric.Of(metrics.Figures{}); err != nil {
		errs = append(errs, err)
	}
	for _, a := range s.Ablations {
		if !slices.Contains(Ablations(), a) {
			errs = append(errs, fmt.Errorf("unknown ablation %q: use one of %q", a, Ablations()))
		}
	}
	if s.ablationsConflict() {
		errs = append(errs, fmt.Errorf("the ablations %q cannot be combined", s.Ablations))
	}
	return errors.Join(errs...)
}

func (s Settings) ablationsConflict() bool {
	changesMissingStage := s.has(Stage1Only) && s.count(Ablations()...) > 1
	usesVectorsTwoWays := s.count(Add, Concat) > 1
	usesMissingVectors := s.has(Add, Concat) && s.count(NoHistory, NoExperience) == 2
	paraphrasesTwoWays := s.count(NoParaphrase, Adjective, SpecialToken) > 1
	return changesMissingStage || usesVectorsTwoWays || usesMissingVectors || paraphrasesTwoWays
}
