package metrics

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// A table holds outcomes with indices in place of labels, which are quick to count many times.
type table struct {
	labels   []string // sorted
	excluded []bool   // for each label
	rows     []row
}

type row struct {
	gold, predicted int // indices into the table's labels
	bin             int
	confidence      float64
}

// newTable builds a table from outcomes. It fails if there are none, or if a confidence is not from
// 0 to 1.
func newTable(outcomes []Outcome, exclude []string) (table, error) {
	if len(outcomes) == 0 {
		return table{}, ErrNoLabels
	}
	seen := map[string]bool{}
	for _, o := range outcomes {
		seen[o.Gold] = true
		seen[o.Predicted] = true
	}
	t := table{labels: slices.Sorted(maps.Keys(seen)), rows: make([]row, len(outcomes))}
	index := make(map[string]int, len(t.labels))
	for i, label := range t.labels {
		index[label] = i
		t.excluded = append(t.excluded, slices.Contains(exclude, label))
	}
	const rounding = 1e-6
	for i, o := range outcomes {
		if math.IsNaN(o.Confidence) || o.Confidence < 0 || o.Confidence > 1+rounding {
			return table{}, fmt.Errorf("outcome %d has confidence %v, which is not from 0 to 1", i+1, o.Confidence)
		}
		t.rows[i] = row{gold: index[o.Gold], predicted: index[o.Predicted], bin: o.bin(), confidence: o.Confidence}
	}
	return t, nil
}

// A count is how often a label was gold, was predicted, and was both.
type count struct{ gold, predicted, right float64 }

func (c count) precision() float64 { return ratio(c.right, c.predicted) }
func (c count) recall() float64    { return ratio(c.right, c.gold) }
func (c count) f1() float64        { return ratio(2*c.right, c.gold+c.predicted) }

func (c *count) add(other count) {
	c.gold += other.gold
	c.predicted += other.predicted
	c.right += other.right
}

// A tally is the sums over some rows from which every figure follows.
type tally struct {
	labels []count
	gaps   [bins]float64 // in each bin, the total confidence minus the number of right answers
}

func (t table) newTally() *tally { return &tally{labels: make([]count, len(t.labels))} }

func (t *tally) add(rows []row) {
	for _, r := range rows {
		t.labels[r.gold].gold++
		t.labels[r.predicted].predicted++
		t.gaps[r.bin] += r.confidence
		if r.gold == r.predicted {
			t.labels[r.gold].right++
			t.gaps[r.bin]--
		}
	}
}

// figures computes the figures from the tally. Excluded labels are left out of the three F1
// figures, but count in accuracy and ECE.
func (t *tally) figures(excluded []bool) Figures {
	var all, included count
	var includedLabels, sumF1, sumWeightedF1 float64
	for i, c := range t.labels {
		all.add(c)
		absent := c.gold+c.predicted == 0 // as a rare label can be from a resample
		if excluded[i] || absent {
			continue
		}
		included.add(c)
		includedLabels++
		sumF1 += c.f1()
		sumWeightedF1 += c.gold * c.f1()
	}
	totalGap := 0.0
	for _, gap := range t.gaps {
		totalGap += math.Abs(gap)
	}
	return Figures{
		Accuracy:   all.right / all.gold,
		WeightedF1: ratio(sumWeightedF1, included.gold),
		MicroF1:    included.f1(),
		MacroF1:    ratio(sumF1, includedLabels),
		ECE:        totalGap / all.gold,
	}
}

// ratio is a divided by b, or 0 if b is 0.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
