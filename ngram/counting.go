package ngram

import (
	"iter"
	"math"
)

// counting is the five methods that share a table of counts.
type counting struct {
	*Model
	table

	// refresh derives the rest from the table. The lists are by class.
	prior      []float64
	tokens     []float64
	lengths    []normal
	vocabulary float64 // the known words, and 1 for all others
}

// A normal is a normal distribution.
type normal struct {
	mean, deviation float64
	logPeak         float64 // of the density at the mean
}

func (n normal) logDensity(x float64) float64 {
	z := (x - n.mean) / n.deviation
	return n.logPeak - z*z/2
}

// count adds an utterance to the table, or with a sign of -1 takes it out. It reports
// whether every count is still at least 0.
func (c *counting) count(p pair, class int, sign int) bool {
	valid := true
	add := func(at id, amount int) {
		if !c.add(at, class, int64(sign*amount)) {
			valid = false
		}
	}
	length := len(p.now.words())
	add(markUtterances, 1)
	add(markTokens, length)
	add(markSquares, length*length)

	ngrams := c.index.appendNGrams(make([]id, 0, usualNGrams), p.now, c.settings.Order, true)
	for _, at := range ngrams {
		add(at, 1)
	}
	if p.now.hasPrivate() {
		ngrams = c.index.appendNGrams(ngrams[:0], p.now.redacted(), c.settings.Order, false)
	}
	c.sightings.add(ngrams, p.conversation, sign)

	if c.settings.Method == Analytical {
		facts := c.analyticalFacts(p, true)
		repeated := len(p.appendRepeated(nil))
		add(facts.length, 1)
		add(facts.repeated, repeated)
		add(facts.dropped, len(p.before.words())-repeated)
	}
	return valid
}

// refresh recomputes what is derived from the table: the priors, length distributions, active
// classes and vocabulary size. It must follow a change to the table or the settings.
func (c *counting) refresh() {
	classes := len(c.classes)
	utterances := c.dense(markUtterances, classes)
	squares := c.dense(markSquares, classes)
	c.tokens = c.dense(markTokens, classes)
	c.prior = make([]float64, classes)
	c.lengths = make([]normal, classes)
	for class, count := range utterances {
		if count <= 0 {
			continue
		}
		c.prior[class] = count / float64(c.total(markUtterances))
		mean := c.tokens[class] / count
		deviation := math.Sqrt(max(1, squares[class]/count-mean*mean))
		c.lengths[class] = normal{mean: mean, deviation: deviation, logPeak: -math.Log(deviation * math.Sqrt(2*math.Pi))}
	}
	c.activate(func(class int) bool { return utterances[class] > 0 })
	if c.settings.Method == Analytical {
		c.vocabulary = float64(1 + c.countKnownWords())
	}
}

func (c *counting) countKnownWords() int {
	n := 0
	for _, word := range c.index.words {
		if !isMarker(word) && c.known(word) {
			n++
		}
	}
	return n
}

// known reports whether a sequence is common enough to count.
func (c *counting) known(at id) bool { return c.total(at) >= int64(c.settings.MinCount) }

// probabilities yields P(class | n-gram), and nothing for an n-gram that is too rare.
func (c *counting) probabilities(at id) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if !c.known(at) {
			return
		}
		// Of two n-grams with the same P, the 0.01 lets the commoner win.
		perOccurrence := 1 / (float64(c.total(at)) + 0.01)
		for class, count := range c.byClass(at) {
			if !yield(class, count*perOccurrence) {
				return
			}
		}
	}
}

// score returns the logarithm of each class's score under the model's method.
func (c *counting) score(p pair) []float64 {
	if c.settings.Method == Analytical {
		return c.analytical(p)
	}
	length := float64(len(p.now.words()))
	scores := c.frequencies(p.now)
	for class, score := range scores {
		// A trace of the prior breaks ties, and decides if no n-gram is known.
		scores[class] = math.Log(score + 1e-4*c.prior[class])
		if c.settings.weighsLength() {
			scores[class] += c.settings.LengthExponent * c.lengths[class].logDensity(length)
		}
	}
	return scores
}

// frequencies scores each class from its highest P(class | n-gram) for each n. The weighted methods
// take a weighted sum of these, and the others take the largest.
func (c *counting) frequencies(t turn) []float64 {
	highest := make([][maxOrder]float64, len(c.classes)) // P, by class and then by n-1
	for n, at := range c.index.indexed(t, c.settings.Order) {
		for class, p := range c.probabilities(at) {
			if p > highest[class][n-1] {
				highest[class][n-1] = p
			}
		}
	}
	scores := make([]float64, len(c.classes))
	for class := range scores {
		for i, p := range highest[class][:c.settings.Order] {
			if c.settings.weighsOrders() {
				scores[class] += c.settings.OrderWeights[i] * p
			} else if p > scores[class] {
				scores[class] = p
			}
		}
	}
	return scores
}

// explain returns, for each n, the n-gram that most favours the class.
func (c *counting) explain(p pair, class, rival int) map[id]float64 {
	if c.settings.Method == Analytical {
		return c.explainAnalytical(p, class, rival)
	}
	var best [maxOrder]struct {
		at          id
		probability float64
	}
	for n, at := range c.index.indexed(p.now, c.settings.Order) {
		for other, probability := range c.probabilities(at) {
			if other == class && probability > best[n-1].probability {
				best[n-1].at = at
				best[n-1].probability = probability
			}
		}
	}
	reasons := map[id]float64{}
	for _, b := range best {
		if b.probability > 0 && !isMarker(b.at) { // <s> and </s> alone are only the prior
			reasons[b.at] = b.probability
		}
	}
	return reasons
}

// saved yields a sequence's counts by class, or nothing for an n-gram that is too rare.
func (c *counting) saved(at id) iter.Seq2[int, float64] {
	if !c.known(at) && !c.index.isFact(at) {
		return c.byClass(missing)
	}
	return c.byClass(at)
}

// restore adds a saved count to the table. It reports false for a fraction, or if the count ends up
// below 0.
func (c *counting) restore(at id, class int, value float64) bool {
	if value != math.Trunc(value) {
		return false
	}
	return c.add(at, class, int64(value))
}
