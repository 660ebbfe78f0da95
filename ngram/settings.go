// Package ngram has six classifiers that train in seconds and need no native library.
//
// Five count how often each n-gram goes with each label, and can learn or forget one
// utterance at a time. The sixth, [Linear], fits weights and is the most accurate.
// Importing this package lets [erc.Open] open their folders.
package ngram

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/metrics"
)

// A Method is a way to score labels.
type Method string

// The methods. P is the relative frequency of a label among an n-gram's occurrences.
const (
	Naive           Method = "naive"            // the highest P in the utterance
	Weighted        Method = "weighted"         // a weighted sum of the highest P for each n
	Lengths         Method = "lengths"          // Naive, times how usual the utterance's length is for the label
	WeightedLengths Method = "weighted-lengths" // Weighted, times the same
	Analytical      Method = "analytical"       // naive Bayes over words, length and words repeated from the turn before
	Linear          Method = "linear"           // logistic regression over the n-grams and the turn before
)

// Methods lists them all.
func Methods() []Method {
	return []Method{Naive, Weighted, Lengths, WeightedLengths, Analytical, Linear}
}

// Settings decide what training makes. Only Method is needed: where another is zero,
// it gets a default or is chosen on the dev data.
type Settings struct {
	Method  Method         `json:"method"`
	Seed    uint64         `json:"seed"`    // for Linear's shuffling
	Metric  metrics.Metric `json:"metric"`  // what choices are judged by; weighted F1 if empty
	Exclude []string       `json:"exclude"` // labels that the metric leaves out

	Order    int `json:"order"`     // the longest n-gram: 5, or 3 for Linear, and at most 5
	MinCount int `json:"min_count"` // rarer n-grams are ignored, and never saved

	// OrderWeights are those of Weighted and WeightedLengths: 0.4, 0.4, 0.5, 0.8, 0.8.
	OrderWeights []float64 `json:"order_weights,omitempty"`
	// LengthExponent tempers the length weight of Lengths and WeightedLengths. At 1 it
	// is the plain normal density.
	LengthExponent float64 `json:"length_exponent,omitempty"`
	// Smoothing is what Analytical adds to each word's count.
	Smoothing float64 `json:"smoothing,omitempty"`
	// Epochs is how often Linear reads its data.
	Epochs int `json:"epochs,omitempty"`
}

const maxOrder = 5

func (s Settings) weighsOrders() bool { return s.Method == Weighted || s.Method == WeightedLengths }
func (s Settings) weighsLength() bool { return s.Method == Lengths || s.Method == WeightedLengths }

// Check returns an error that names each setting that is out of range.
func (s Settings) Check() error {
	var errs []error
	if !slices.Contains(Methods(), s.Method) {
		errs = append(errs, fmt.Errorf("%q is not one of the n-gram methods %q", s.Method, Methods()))
	}
	errs = append(errs,
		train.Within("order", s.Order, 0, maxOrder),
		train.Within("min-count", s.MinCount, 0, 1_000_000_000),
		train.Within("length-exponent", s.LengthExponent, 0, 100),
		train.Within("smoothing", s.Smoothing, 0, 1000),
		train.Within("epochs", s.Epochs, 0, 1000),
	)
	for _, w := range s.OrderWeights {
		errs = append(errs, train.Within("an order's weight", w, 0, 1000))
	}
	filled := s.filled()
	if n := len(s.OrderWeights); n > 0 && n < filled.Order {
		errs = append(errs, fmt.Errorf("there are %d order weights for n-grams of up to %d words", n, filled.Order))
	}
	if _, err := filled.Metric.Of(metrics.Figures{}); err != nil {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// filled returns s with a default for each zero that its method uses, and zero for
// each setting that it does not.
func (s Settings) filled() Settings {
	f := Settings{
		Method:   s.Method,
		Seed:     s.Seed,
		Metric:   cmp.Or(s.Metric, metrics.WeightedF1),
		Exclude:  slices.Clone(s.Exclude),
		Order:    cmp.Or(s.Order, maxOrder),
		MinCount: cmp.Or(s.MinCount, 2),
	}
	if s.weighsOrders() {
		f.OrderWeights = slices.Clone(s.OrderWeights)
		if len(f.OrderWeights) == 0 {
			f.OrderWeights = []float64{0.4, 0.4, 0.5, 0.8, 0.8}
		}
	}
	switch {
	case s.weighsLength():
		f.LengthExponent = cmp.Or(s.LengthExponent, 0.25)
	case s.Method == Analytical:
		f.Order = 1
		f.Smoothing = cmp.Or(s.Smoothing, 0.1)
	case s.Method == Linear:
		f.Order = cmp.Or(s.Order, 3)
		f.Epochs = s.Epochs
	}
	return f
}
