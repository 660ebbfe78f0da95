package train

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/erc/erc"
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

// NewData is [CheckData], but holds some of train out if there is no dev data.
func NewData(train, dev []erc.Conversation, metric metrics.Metric, excluded []string) (Data, error) {
	d, err := CheckData(train, dev, metric, excluded)
	if err != nil {
		return Data{}, err
	}
	if len(dev) > 0 {
		return d, nil
	}
	d.Train, d.Dev, err = split.HoldOut(train)
	if err != nil {
		return Data{}, err
	}
	return d, nil
}

// CheckData returns a corpus as [Data], or an error if it is not fit to train on.
func CheckData(train, dev []erc.Conversation, metric metrics.Metric, excluded []string) (Data, error) {
	for _, c := range slices.Concat(train, dev) {
		if err := c.Check(); err != nil {
			return Data{}, fmt.Errorf("conversation %q: %w", c.ID, err)
		}
	}
	labels, err := trainingLabels(train)
	if err != nil {
		return Data{}, err
	}
	if err := checkDevLabels(dev, labels); err != nil {
		return Data{}, err
	}
	if err := metrics.CheckExclude(excluded, labels); err != nil {
		return Data{}, err
	}
	return Data{Train: train, Dev: dev, Labels: labels, Metric: metric, Exclude: excluded}, nil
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
	counts := erc.CountLabels(d.Train)
	total := 0
	for _, n := range counts {
		total += n
	}
	for i, label := range d.Labels {
		weights[i] = float32(total) / float32(len(d.Labels)*counts[label])
	}
	return weights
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

// Digest returns a short hash of the speakers, texts and labels of conversations, in their order.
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
