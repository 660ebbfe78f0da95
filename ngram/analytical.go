package ngram

import "math"

// analyticalRows returns where the table counts turns of this length, and the words of
// the turn before that are and are not repeated, given both lengths.
func (c *counting) analyticalRows(p pair, grow bool) (length, repeated, dropped id) {
	now, before := bucket(len(p.now.words())), bucket(len(p.before.words()))
	x := c.index
	return x.path(grow, markLength, now), x.path(grow, markRepeated, now, before), x.path(grow, markDropped, now, before)
}

// analytical returns, for each tag T, the logarithm of
//
//	P(T) · P(L | T) · ∏ P(w | T) · ∏ P(repeated or not | L, L before, T)
//
// over the known words of this turn and all words of the turn before.
func (c *counting) analytical(p pair) []float64 {
	n := len(c.tags)
	scores, known := make([]float64, n), 0.0
	for _, w := range p.now.words() {
		if c.known(w) {
			known++
			for tag, count := range c.byTag(w) {
				scores[tag] += c.logSeen(count)
			}
		}
	}

	lengthRow, repeatedRow, droppedRow := c.analyticalRows(p, false)
	lengths, repeats, drops := c.dense(lengthRow, n), c.dense(repeatedRow, n), c.dense(droppedRow, n)
	repeated := float64(len(p.repeated(nil)))
	dropped := float64(len(p.before.words())) - repeated
	buckets, utterances := float64(len(markers)-int(firstBucket)), float64(c.total(markUtterances))
	// A tag's rate of repeating is smoothed toward that of all tags.
	usual := float64(c.total(repeatedRow)+1) / float64(c.total(repeatedRow)+c.total(droppedRow)+2)
	// The factors are far from independent. Dividing by this changes no rank, and keeps
	// a long utterance from seeming certain.
	doubt := math.Sqrt(1 + known)
	for tag, prior := range c.prior {
		rate := (repeats[tag] + 2*usual) / (repeats[tag] + drops[tag] + 2)
		scores[tag] += math.Log(prior*(lengths[tag]+1)/(prior*utterances+buckets)) + known*c.logUnseen(tag) +
			repeated*math.Log(rate) + dropped*math.Log(1-rate)
		scores[tag] /= doubt
	}
	return scores
}

// log P(w | T) is logUnseen(T) + logSeen(count of w under T), which is 0 for most tags.
func (c *counting) logUnseen(tag int) float64 {
	return -math.Log(c.tokens[tag]/c.settings.Smoothing + c.vocabulary)
}

func (c *counting) logSeen(count float64) float64 { return math.Log(1 + count/c.settings.Smoothing) }

// explainAnalytical returns each word's log odds for the tag against its rival.
func (c *counting) explainAnalytical(p pair, tag, rival int) map[id]float64 {
	reasons := map[id]float64{}
	for _, w := range p.now.words() {
		if c.known(w) {
			counts := c.dense(w, len(c.tags))
			reasons[w] += c.logUnseen(tag) + c.logSeen(counts[tag]) - c.logUnseen(rival) - c.logSeen(counts[rival])
		}
	}
	return reasons
}
