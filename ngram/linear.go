package ngram

import (
	"iter"
	"slices"
)

// linear has a row of weights, one for each tag, for each feature.
type linear struct {
	*Model
	offsets []int32 // by id: where its row starts, or 0 for a sequence that has none
	weights []float32
	width   int // of a row: the tags, rounded up to whole lanes
}

// lanes is how many tags are summed at once.
const lanes = 8

func newLinear(m *Model) *linear {
	l := &linear{Model: m, width: (len(m.tags) + lanes - 1) / lanes * lanes}
	l.weights = make([]float32, l.width)
	return l
}

// rows turns ids into the distinct offsets of those that have weights, in place.
func (l *linear) rows(ids []id) []int32 {
	rows := ids[:0]
	for _, at := range ids {
		if l.has(at) {
			rows = append(rows, l.offsets[at])
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func (l *linear) locate(f features) features {
	for group := range f {
		f[group] = l.rows(f[group])
	}
	return f
}

// sum adds some rows, times a value, to scores.
func (l *linear) sum(scores []float32, rows []int32, value float32) {
	for lane := 0; lane < l.width; lane += lanes {
		var a, b, c, d, e, f, g, h float32
		weights := l.weights[lane:]
		for _, row := range rows {
			w := (*[lanes]float32)(weights[row:])
			a, b, c, d, e, f, g, h = a+w[0], b+w[1], c+w[2], d+w[3], e+w[4], f+w[5], g+w[6], h+w[7]
		}
		for i, total := range [lanes]float32{a, b, c, d, e, f, g, h} {
			scores[lane+i] += value * total
		}
	}
}

// logits takes located features.
func (l *linear) logits(f features) []float32 {
	scores := make([]float32, l.width)
	for group, rows := range f {
		l.sum(scores, rows, f.value(group))
	}
	return scores[:len(l.tags)]
}

func (l *linear) score(p pair) []float64 {
	var room [len(features{})][64]id
	f := l.features(features{room[0][:], room[1][:], room[2][:]}, p, false)
	scores := make([]float64, len(l.tags))
	for tag, score := range l.logits(l.locate(f)) {
		scores[tag] = float64(score)
	}
	return scores
}

// explain returns what each feature adds to the tag's lead over its rival.
func (l *linear) explain(p pair, tag, rival int) map[id]float64 {
	located, reasons := l.locate(l.features(features{}, p, false)), map[id]float64{}
	for group, ids := range l.features(features{}, p, false) {
		for _, at := range ids {
			if at > markUtterances && l.has(at) { // the three below are biases
				reasons[at] = float64(located.value(group) * (l.row(at)[tag] - l.row(at)[rival]))
			}
		}
	}
	return reasons
}

func (l *linear) has(at id) bool { return at >= 0 && int(at) < len(l.offsets) && l.offsets[at] != 0 }

// row returns a sequence's weights, which it adds if need be.
func (l *linear) row(at id) []float32 {
	for int(at) >= len(l.offsets) {
		l.offsets = append(l.offsets, 0)
	}
	if l.offsets[at] == 0 {
		l.offsets[at], l.weights = int32(len(l.weights)), append(l.weights, make([]float32, l.width)...)
	}
	return l.weights[l.offsets[at]:][:len(l.tags)]
}

// saved always yields the first tag, since a feature counts even if its weights are zero.
func (l *linear) saved(at id) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if !l.has(at) {
			return
		}
		for tag, w := range l.row(at) {
			if (w != 0 || tag == 0) && !yield(tag, float64(w)) {
				return
			}
		}
	}
}

func (l *linear) restore(at id, tag int, value float64) bool {
	l.row(at)[tag] = float32(value)
	return true
}

func (l *linear) refresh() { l.activate(func(int) bool { return true }) }
