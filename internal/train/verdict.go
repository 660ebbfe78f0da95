package train

import (
	"github.com/erc/erc/internal/calibrate"
	"github.com/erc/erc/metrics"
)

// A Verdict is how a model did on the dev data.
type Verdict struct {
	Score       float64  `json:"dev_score"`
	Temperature float64  `json:"temperature"`      // its logits are divided by this, to calibrate them
	Missed      []string `json:"missed,omitempty"` // dev labels that it never got right
}

// Judge scores and calibrates a model, from its logits for the labelled dev utterances in order.
func (d Data) Judge(logits [][]float32) (Verdict, error) {
	v, err := d.Score(logits)
	if err != nil {
		return Verdict{}, err
	}
	v.Temperature = calibrate.Temperature(logits, d.goldClasses())
	return v, nil
}

// Score is [Data.Judge] without the temperature.
func (d Data) Score(logits [][]float32) (Verdict, error) {
	outcomes := make([]metrics.Outcome, len(logits))
	for i, gold := range d.goldClasses() {
		best, err := calibrate.Best(logits[i])
		if err != nil {
			return Verdict{}, err
		}
		outcomes[i] = metrics.Outcome{Gold: d.Labels[gold], Predicted: d.Labels[best]}
	}
	report, err := metrics.Score(outcomes, d.Exclude...)
	if err != nil {
		return Verdict{}, err
	}
	score, err := d.Metric.Of(report.Figures)
	if err != nil {
		return Verdict{}, err
	}
	v := Verdict{Score: score}
	for _, label := range d.Labels {
		if figures := report.PerLabel[label]; figures.Support > 0 && figures.Recall == 0 {
			v.Missed = append(v.Missed, label)
		}
	}
	return v, nil
}

// goldClasses returns the classes of the labelled dev utterances.
func (d Data) goldClasses() []int {
	var classes []int
	for _, c := range d.Dev {
		for _, u := range c.Utterances {
			if u.Label != "" {
				classes = append(classes, d.Class(u.Label))
			}
		}
	}
	return classes
}
