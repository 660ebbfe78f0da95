package metrics

// bins is how many equal ranges of confidence the calibration error is measured over.
const bins = 15

func (o Outcome) bin() int { return min(int(o.Confidence*bins), bins-1) }

// A Bin is the outcomes in one of the ranges of confidence that ECE is measured over.
type Bin struct {
	Confidence float64 `json:"confidence"` // their mean
	Accuracy   float64 `json:"accuracy"`
	Utterances int     `json:"utterances"`
}

// calibration returns the bins that are not empty, from the least confident.
func calibration(outcomes []Outcome) []Bin {
	var totals [bins]struct {
		confidence        float64
		right, utterances int
	}
	for _, o := range outcomes {
		total := &totals[o.bin()]
		total.confidence += o.Confidence
		total.utterances++
		if o.Gold == o.Predicted {
			total.right++
		}
	}
	var list []Bin
	for _, total := range totals {
		if total.utterances == 0 {
			continue
		}
		n := float64(total.utterances)
		list = append(list, Bin{Confidence: total.confidence / n, Accuracy: float64(total.right) / n, Utterances: total.utterances})
	}
	return list
}
