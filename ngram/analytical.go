package ngram

import "math"

// analyticalFacts are the sequences under which Analytical counts what is not a word.
type analyticalFacts struct {
	length   id // turns of this length
	repeated id // words of the turn before that this one repeats, given both lengths
	dropped  id // those that it does not repeat
}

// analyticalFacts returns the sequences that count a pair's length and repeated words. If grow is
// set, it adds any that the index lacks.
func (c *counting) analyticalFacts(p pair, grow bool) analyticalFacts {
	now := bucket(len(p.now.words()))
	before := bucket(len(p.before.words()))
	return analyticalFacts{
		length:   c.index.path(grow, markLength, now),
		repeated: c.index.path(grow, markRepeated, now, before),
		dropped:  c.index.path(grow, markDropped, now, before),
	}
}

// analytical returns, for each class T, the logarithm of
//
//	P(T) · P(L | T) · ∏ P(w | T) · ∏ P(repeated or not | L, L before, T)
//
// over the known words of this turn and all words of the turn before.
func (c *counting) analytical(p pair) []float64 {
	classes := len(c.classes)
	scores := make([]float64, classes)
	knownWords := 0.0
	for _, word := range p.now.words() {
		if !c.known(word) {
			continue
		}
		knownWords++
		for class, count := range c.byClass(word) {
			scores[class] += c.logSeen(count)
		}
	}

	facts := c.analyticalFacts(p, false)
	lengthCounts := c.dense(facts.length, classes)
	repeatCounts := c.dense(facts.repeated, classes)
	dropCounts := c.dense(facts.dropped, classes)
	repeated := float64(len(p.appendRepeated(nil)))
	dropped := float64(len(p.before.words())) - repeated
	buckets := float64(len(markers) - int(firstBucket))
	utterances := float64(c.total(markUtterances))

	// A class's rate of repeating is smoothed towards that of all classes.
	usualRate := float64(c.total(facts.repeated)+1) / float64(c.total(facts.repeated)+c.total(facts.dropped)+2)
	// The factors are far from independent. Dividing by this changes no rank, and keeps
	// a long utterance from seeming certain.
	temperature := math.Sqrt(1 + knownWords)
	for class, prior := range c.prior {
		rate := (repeatCounts[class] + 2*usualRate) / (repeatCounts[class] + dropCounts[class] + 2)
		logPriorAndLength := math.Log(prior * (lengthCounts[class] + 1) / (prior*utterances + buckets))
		scores[class] += logPriorAndLength + knownWords*c.logUnseen(class) + repeated*math.Log(rate) + dropped*math.Log(1-rate)
		scores[class] /= temperature
	}
	return scores
}

// logUnseen is log P(w | T) for a word that the class has never had.
func (c *counting) logUnseen(class int) float64 {
	return -math.Log(c.tokens[class]/c.settings.Smoothing + c.vocabulary)
}

// logSeen is what a word's count under a class adds to logUnseen.
func (c *counting) logSeen(count float64) float64 { return math.Log(1 + count/c.settings.Smoothing) }

// explainAnalytical returns each word's log odds for the class against its rival.
func (c *counting) explainAnalytical(p pair, class, rival int) map[id]float64 {
	reasons := map[id]float64{}
	for _, word := range p.now.words() {
		if c.known(word) {
			counts := c.dense(word, len(c.classes))
			reasons[word] += c.logUnseen(class) + c.logSeen(counts[class]) - c.logUnseen(rival) - c.logSeen(counts[rival])
		}
	}
	return reasons
}
