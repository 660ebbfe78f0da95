package train

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/calibrate"
	"github.com/erc/erc/internal/split"
	"github.com/erc/erc/metrics"
)

// Data is a corpus that is fit to train on, and the way to judge a model on it.
type Data struct {
	Train, Dev []erc.Conversation
	Labels     []string // of the training data, sorted
	Metric     metrics.Metric
	Exclude    []string
}

// NewData checks a corpus. With no dev data, it holds some out.
func NewData(train, dev []erc.Conversation, metric metrics.Metric, exclude []string) (d Data, err error) {
	for _, c := range slices.Concat(train, dev) {
		if err := c.Check(); err != nil {
			return d, fmt.Errorf("conversation %q: %w", c.ID, err)
		}
	}
	d = Data{Train: train, Dev: dev, Metric: metric, Exclude: exclude}
	if d.Labels = slices.Sorted(maps.Keys(erc.CountLabels(train))); len(d.Labels) == 0 {
		return d, errors.New("no training utterance has a label")
	}
	if len(dev) == 0 {
		if d.Train, d.Dev, err = split.HoldOut(train); err != nil {
			return d, err
		}
	}
	devLabels := slices.Sorted(maps.Keys(erc.CountLabels(d.Dev)))
	if len(devLabels) == 0 {
		return d, errors.New("no dev utterance has a label")
	}
	for _, label := range devLabels {
		if d.Class(label) < 0 {
			return d, fmt.Errorf("the dev data has the label %q, and the training data only %q: rename it, or add training examples of it", label, d.Labels)
		}
	}
	_, err = metric.Of(metrics.Figures{})
	return d, errors.Join(err, metrics.CheckExclude(exclude, d.Labels))
}

// Class returns a label's index, or -1.
func (d Data) Class(label string) int {
	if i, ok := slices.BinarySearch(d.Labels, label); ok {
		return i
	}
	return -1
}

// ClassWeights returns each class's weight in the loss, with a mean of 1 over the
// examples. For macro F1 every class weighs the same in total; otherwise all are 1.
func (d Data) ClassWeights() []float32 {
	weights := slices.Repeat([]float32{1}, len(d.Labels))
	if d.Metric != metrics.MacroF1 {
		return weights
	}
	counts, total := erc.CountLabels(d.Train), 0
	for _, n := range counts {
		total += n
	}
	for i, label := range d.Labels {
		weights[i] = float32(total) / float32(len(d.Labels)*counts[label])
	}
	return weights
}

// A Verdict is how a model did on the dev data.
type Verdict struct {
	Score       float64  `json:"dev_score"`
	Temperature float64  `json:"temperature"`      // calibrates its scores
	Missed      []string `json:"missed,omitempty"` // dev labels that it never got right
}

// Judge takes a model's scores for the labelled dev utterances, in order.
func (d Data) Judge(scores [][]float32) (Verdict, error) {
	var gold []int
	var outcomes []metrics.Outcome
	for _, c := range d.Dev {
		for _, u := range c.Utterances {
			if u.Label == "" {
				continue
			}
			p, err := calibrate.Predict(d.Labels, scores[len(gold)], 1)
			if err != nil {
				return Verdict{}, err
			}
			gold, outcomes = append(gold, d.Class(u.Label)), append(outcomes, metrics.Outcome{Gold: u.Label, Predicted: p.Label})
		}
	}
	report, err := metrics.Score(outcomes, d.Exclude...)
	if err != nil {
		return Verdict{}, err
	}
	v := Verdict{Temperature: calibrate.Temperature(scores, gold)}
	for _, label := range d.Labels {
		if f := report.PerLabel[label]; f.Support > 0 && f.Recall == 0 {
			v.Missed = append(v.Missed, label)
		}
	}
	v.Score, err = d.Metric.Of(report.Figures)
	return v, err
}

// Fingerprints returns those of the training conversations.
func (d Data) Fingerprints() []uint64 {
	list := make([]uint64, len(d.Train))
	for i, c := range d.Train {
		list[i] = c.Fingerprint()
	}
	return list
}

// Digest names the speakers, texts and labels of conversations, in their order.
func Digest(conversations []erc.Conversation) string {
	h := sha256.New()
	for _, c := range conversations {
		for _, u := range c.Utterances {
			h.Write(fmt.Appendf(nil, "%q%q%q", u.Speaker, u.Text, u.Label))
		}
		h.Write([]byte{'\n'})
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}
