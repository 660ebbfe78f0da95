package compact

import (
	"errors"
	"math"
	"strings"

	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/metrics"
)

// Settings decide what training makes. Start from [Defaults].
type Settings struct {
	Seed    uint64         `json:"seed"`
	Metric  metrics.Metric `json:"metric"`  // selects the epoch; macro F1 also weights the classes in the loss
	Exclude []string       `json:"exclude"` // labels that the metric leaves out

	History int `json:"history"` // earlier turns that count; 0 for no history module

	Epochs       int     `json:"epochs"`     // 0 chooses 3, or up to 15 for a small corpus
	Warmup       float64 `json:"warmup"`     // the share of training over which the rate rises
	BatchSize    int     `json:"batch_size"` // labelled utterances in a step, on average
	Rate         float64 `json:"rate"`       // for the encoder; 0 chooses by its width
	HeadRate     float64 `json:"head_rate"`  // for all else
	WeightDecay  float64 `json:"weight_decay"`
	HeadDropout  float64 `json:"head_dropout"`
	TeacherShare float64 `json:"teacher_share"` // of a labelled turn's target, if the job has a teacher

	// FreezeVocabulary leaves the encoder's table of tokens as it is. Steps are quicker, and
	// the words of languages that the training data lacks stay comparable with those that it has.
	FreezeVocabulary bool `json:"freeze_vocabulary,omitempty"`
}

// Defaults suit any label set and encoder.
func Defaults() Settings {
	return Settings{
		Seed:         1,
		Metric:       metrics.WeightedF1,
		History:      12,
		Warmup:       0.1,
		BatchSize:    32,
		HeadRate:     5e-4,
		WeightDecay:  0.01,
		HeadDropout:  0.2,
		TeacherShare: 0.5,
	}
}

// Check returns an error that names each setting that is out of range.
func (s Settings) Check() error {
	_, metricErr := s.Metric.Of(metrics.Figures{})
	return errors.Join(
		metricErr,
		train.Within("history", s.History, 0, 1000),
		train.Within("epochs", s.Epochs, 0, 100_000),
		train.Within("warmup", s.Warmup, 0, 1),
		train.Within("batch-size", s.BatchSize, 1, 4096),
		train.Within("rate", s.Rate, 0, math.MaxFloat32),
		train.Within("head-rate", s.HeadRate, 0, math.MaxFloat32),
		train.Within("weight-decay", s.WeightDecay, 0, 1000),
		train.Within("head-dropout", s.HeadDropout, 0, 0.99),
		train.Within("teacher-share", s.TeacherShare, 0, 1),
	)
}

// optimiser returns the optimiser for an encoder of the given width. The model's own layers learn
// at HeadRate, and the encoder at Rate, or at one chosen from its width if that is 0.
func (s Settings) optimiser(width int) train.Optimiser {
	encoderRate := s.Rate
	if encoderRate == 0 { // 3e-5 suits a width of 768, and narrower encoders need more
		encoderRate = 3e-5 * math.Pow(768/float64(width), 1.5)
	}
	rate := func(param string) float64 {
		switch {
		case strings.HasPrefix(param, ownScope+"."):
			return s.HeadRate
		case s.FreezeVocabulary && isTokenTable(param):
			return 0
		default:
			return encoderRate
		}
	}
	return train.Optimiser{Rate: rate, Warmup: s.Warmup, Epsilon: 1e-6, Decay: s.WeightDecay, Clip: 1}
}

func isTokenTable(param string) bool {
	return strings.HasSuffix(param, "word_embeddings.weight") || strings.HasSuffix(param, "tok_embeddings.weight")
}
