package ngram

import (
	"iter"
	"slices"
)

// linear scores a class by summing the weights that a turn's features have for it.
type linear struct {
	*Model
	rowOf   []int32 // by id: its row of weights, or 0 for a sequence that has none
	weights weights
}

func newLinear(m *Model) *linear { return &linear{Model: m, weights: newWeights(len(m.classes))} }

func (l *linear) hasRow(at id) bool { return at >= 0 && int(at) < len(l.rowOf) && l.rowOf[at] != 0 }

// ensureRow returns a sequence's row, which it adds if need be.
func (l *linear) ensureRow(at id) int32 {
	for int(at) >= len(l.rowOf) {
		l.rowOf = append(l.rowOf, 0)
	}
	if l.rowOf[at] == 0 {
		l.rowOf[at] = l.weights.newRow()
	}
	return l.rowOf[at]
}

// locate turns features from sequence ids into rows of weights, in place. It drops duplicates, and
// sequences that have no row.
func (l *linear) locate(f features) features {
	for group, ids := range f {
		rows := ids[:0]
		for _, at := range ids {
			if l.hasRow(at) {
				rows = append(rows, l.rowOf[at])
			}
		}
		slices.Sort(rows)
		f[group] = slices.Compact(rows)
	}
	return f
}

// logits returns each class's score for features that locate has turned into rows.
func (l *linear) logits(located features) []float32 {
	scores := make([]float32, paddedWidth(len(l.classes)))
	for group, rows := range located {
		l.weights.sum(scores, rows, located.value(group))
	}
	return scores[:len(l.classes)]
}

func (l *linear) score(p pair) []float64 {
	const usual = 64 // features in a group
	memory := make([]id, groups*usual)
	var buffers features
	for group := range buffers {
		buffers[group] = slices.Clip(memory[group*usual : (group+1)*usual])
	}
	located := l.locate(l.features(buffers, p, false))
	scores := make([]float64, len(l.classes))
	for class, score := range l.logits(located) {
		scores[class] = float64(score)
	}
	return scores
}

// explain returns what each feature adds to the class's lead over its rival.
func (l *linear) explain(p pair, class, rival int) map[id]float64 {
	located := l.locate(l.features(features{}, p, false))
	reasons := map[id]float64{}
	for group, ids := range l.features(features{}, p, false) {
		for _, at := range ids {
			isBias := at == start || at == end || at == markUtterances // every turn has these
			if isBias || !l.hasRow(at) {
				continue
			}
			lead := l.weights.get(l.rowOf[at], class) - l.weights.get(l.rowOf[at], rival)
			reasons[at] = float64(located.value(group) * lead)
		}
	}
	return reasons
}

// saved yields a sequence's weights by class. Even a row of zeros yields one, since its feature
// still counts in a group's norm.
func (l *linear) saved(at id) iter.Seq2[int, float64] {
	if !l.hasRow(at) {
		return func(func(int, float64) bool) {}
	}
	return l.weights.saved(l.rowOf[at])
}

func (l *linear) restore(at id, class int, value float64) bool {
	l.weights.add(l.ensureRow(at), class, float32(value))
	return true
}

func (l *linear) refresh() { l.activate(func(int) bool { return true }) }
