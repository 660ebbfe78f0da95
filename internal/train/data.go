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

// NewData is CheckData, but holds some of train out if there is no dev data.
func NewData(train, dev []erc.Conversation, metric metrics.Metric, excluded []string) (Data, error) {
	d, err := CheckData(train, dev, metric, excluded)
	if err == nil && len(dev) == 0 {
		d.Train, d.Dev, err = split.HoldOut(train)
	}
	return d, err
}

// CheckData returns an error unless a corpus is fit to train on.
func CheckData(train, dev []erc.Conversation, metric metrics.Metric, excluded []string) (Data, error) {
	d := Data{Train: train, Dev: dev, Metric: metric, Exclude: excluded}
	for _, c := range slices.Concat(train, dev) {
		if err := c.Check(); err != nil {
			return d, fmt.Errorf("conversation %q: %w", c.ID, err)
		}
	}
	if d.Labels = slices.Sorted(maps.Keys(erc.CountLabels(train))); len(d.Labels) == 0 {
		return d, errors.New("no training utterance has a label")
	}
	devLabels := slices.Sorted(maps.Keys(erc.CountLabels(dev)))
	if len(dev) > 0 && len(devLabels) == 0 {
		return d, errors.New("no dev utterance has a label")
	}
	for _, label := range devLabels {
		if d.Class(label) < 0 {
			return d, fmt.Errorf("the dev data has the label %q, and the training data only %q: rename it, or add training examples of it", label, d.Labels)
		}
	}
	return d, metrics.CheckExclude(excluded, d.Labels)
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

// gold returns the classes of the labelled dev utterances.
func (d Data) gold() (classes []int) {
	for _, c := range d.Dev {
		for _, u := range c.Utterances {
			if u.Label != "" {
				classes = append(classes, d.Class(u.Label))
			}
		}
	}
	return classes
}

// Judge takes a model's scores for the labelled dev utterances, in order.
func (d Data) Judge(scores [][]float32) (Verdict, error) {
	v, err := d.Score(scores)
	if err == nil {
		v.Temperature = calibrate.Temperature(scores, d.gold())
	}
	return v, err
}

// Score is Judge without the temperature.
func (d Data) Score(scores [][]float32) (v Verdict, err error) {
	outcomes := make([]metrics.Outcome, len(scores))
	for i, gold := range d.gold() {
		best, err := calibrate.Best(scores[i])
		if err != nil {
			return v, err
		}
		outcomes[i] = metrics.Outcome{Gold: d.Labels[gold], Predicted: d.Labels[best]}
	}
	report, err := metrics.Score(outcomes, d.Exclude...)
	if err != nil {
		return v, err
	}
	for _, label := range d.Labels {
		if f := report.PerLabel[label]; f.Support > 0 && f.Recall == 0 {
			v.Missed = append(v.Missed, label)
		}
	}
	v.Score, err = d.Metric.Of(report.Figures)
	return v, err
}

// Fingerprints returns the conversations' fingerprints, sorted.
func Fingerprints(conversations []erc.Conversation) []uint64 {
	list := make([]uint64, len(conversations))
	for i, c := range conversations {
		list[i] = c.Fingerprint()
	}
	slices.Sort(list)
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
