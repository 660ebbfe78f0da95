package ngram

import "math"

// features are what Linear reads, in three groups: sequences in the index or, once
// located, the offsets of their rows.
type features [3][]id

const (
	ownNGrams   = iota // and the words that the turn repeats
	wordsBefore        // of the turn before
	facts              // about the two turns' edges, lengths and speakers
)

const factValue = 0.1

// value is what each feature of a group counts for. A group of words is scaled to a
// fixed length, however many it has. Saved models depend on these numbers.
func (f *features) value(group int) float32 {
	if group == facts {
		return factValue
	}
	length := [...]float64{ownNGrams: 1, wordsBefore: 0.35}[group]
	return float32(length / math.Sqrt(float64(max(1, len(f[group])))))
}

// features returns those of a pair, in f's memory.
func (l *linear) features(f features, p pair, grow bool) features {
	x, now, before := l.index, p.now.tokens, p.before.tokens
	own, earlier := x.ngrams(f[ownNGrams][:0], p.now, l.settings.Order, grow), f[wordsBefore][:0]
	length, opening, closing := bucket(len(now)-2), now[1], now[len(now)-2]
	known := f[facts][:0]
	known = append(known, markUtterances, // the bias
		x.path(grow, markLength, length),
		x.path(grow, markLength, length, start, opening),
		x.path(grow, markLength, length, closing, end),
		x.path(grow, markEdges, opening, closing),
	)
	if before == nil {
		return features{own, earlier, append(known, markNoSpeaker)}
	}

	who := markOtherSpeaker
	if p.now.speaker == p.before.speaker {
		who = markSameSpeaker
	}
	var room [32]id
	repeated, said, echoed := p.repeated(room[:0]), x.path(grow, who, markSaid), x.path(grow, who, markRepeated)
	for _, w := range p.before.words() {
		earlier = append(earlier, x.extend(said, w, grow))
	}
	for _, w := range repeated {
		own = append(own, x.extend(echoed, w, grow))
	}
	first, last := x.path(grow, who, markFirst, before[1]), x.path(grow, who, markLast, before[len(before)-2])
	return features{own, earlier, append(known, who, first, last,
		x.path(grow, last, markFirst, before[1]),
		x.path(grow, last, start, opening),
		x.path(grow, last, markLength, length),
		x.path(grow, who, start, opening),
		x.path(grow, who, markLength, bucket(len(before)-2), length),
		x.path(grow, who, markShared, bucket(len(repeated)), length),
	)}
}
