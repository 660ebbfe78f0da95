package ngram

import "math"

// features are what Linear reads, in three groups. They start as sequences in the index, and
// locate replaces those with their rows of weights.
type features [groups][]id

// The groups of features.
const (
	ownNGrams   = iota // and the words that the turn repeats
	wordsBefore        // of the turn before
	facts              // about the two turns' edges, lengths and speakers
	groups
)

// A group of words is scaled to a fixed norm, however many it has. Saved models depend on
// these numbers.
const (
	ownNGramsNorm   = 1
	wordsBeforeNorm = 0.35
	factValue       = 0.1
)

// value returns the input value that every feature of a group has, by which its weights are
// multiplied.
func (f *features) value(group int) float32 {
	unitNorm := math.Sqrt(float64(max(1, len(f[group]))))
	switch group {
	case ownNGrams:
		return float32(ownNGramsNorm / unitNorm)
	case wordsBefore:
		return float32(wordsBeforeNorm / unitNorm)
	default:
		return factValue
	}
}

// features returns a pair's features as sequence ids, reusing the memory of buffers. A sequence
// that the index lacks is added if grow is set, and otherwise has a negative id.
func (l *linear) features(buffers features, p pair, grow bool) features {
	x := l.index
	length := bucket(len(p.now.words()))
	opening := p.now.firstWord()
	closing := p.now.lastWord()

	var f features
	f[ownNGrams] = x.appendNGrams(buffers[ownNGrams][:0], p.now, l.settings.Order, grow)
	f[wordsBefore] = buffers[wordsBefore][:0]
	f[facts] = append(buffers[facts][:0],
		markUtterances, // the bias
		x.path(grow, markLength, length),
		x.path(grow, markLength, length, start, opening),
		x.path(grow, markLength, length, closing, end),
		x.path(grow, markEdges, opening, closing),
	)
	if p.before.tokens == nil {
		f[facts] = append(f[facts], markNoSpeaker)
		return f
	}

	speaker := markOtherSpeaker
	if p.now.speaker == p.before.speaker {
		speaker = markSameSpeaker
	}
	said := x.path(grow, speaker, markSaid)
	echoed := x.path(grow, speaker, markRepeated)
	for _, word := range p.before.words() {
		f[wordsBefore] = append(f[wordsBefore], x.extend(said, word, grow))
	}
	repeated := p.appendRepeated(make([]id, 0, 32))
	for _, word := range repeated {
		f[ownNGrams] = append(f[ownNGrams], x.extend(echoed, word, grow))
	}

	began := x.path(grow, speaker, markFirst, p.before.firstWord())
	ended := x.path(grow, speaker, markLast, p.before.lastWord())
	f[facts] = append(f[facts],
		speaker,
		began,
		ended,
		x.path(grow, ended, markFirst, p.before.firstWord()),
		x.path(grow, ended, start, opening),
		x.path(grow, ended, markLength, length),
		x.path(grow, speaker, start, opening),
		x.path(grow, speaker, markLength, bucket(len(p.before.words())), length),
		x.path(grow, speaker, markShared, bucket(len(repeated)), length),
	)
	return f
}
