package ngram

import (
	"iter"
	"math"
)

// counting is the five approaches that share a table of counts.
type counting struct {
	*Model
	table

	// What refresh derives from the table, by tag.
	prior, tokens            []float64
	mean, deviation, logPeak []float64 // of the normal density of length
	vocabulary               float64
}

// count adds an utterance to the table, or with a sign of -1 takes it out. It reports
// whether every count is still at least 0.
func (c *counting) count(p pair, tag int, sign int64) bool {
	ok := true
	add := func(at id, amount int) { ok = c.add(at, tag, sign*int64(amount)) && ok }
	length := len(p.now.words())
	add(markUtterances, 1)
	add(markTokens, length)
	add(markSquares, length*length)
	for _, at := range c.index.ngrams(make([]id, 0, 256), p.now, c.settings.Order, true) {
		add(at, 1)
	}
	if c.settings.Method == Analytical {
		lengthRow, repeatedRow, droppedRow := c.analyticalRows(p, true)
		repeated := len(p.repeated(nil))
		add(lengthRow, 1)
		add(repeatedRow, repeated)
		add(droppedRow, len(p.before.words())-repeated)
	}
	return ok
}

// refresh must follow a change to the table or the settings.
func (c *counting) refresh() {
	n := len(c.tags)
	utterances, squares := c.dense(markUtterances, n), c.dense(markSquares, n)
	c.tokens, c.prior = c.dense(markTokens, n), make([]float64, n)
	c.mean, c.deviation, c.logPeak = make([]float64, n), make([]float64, n), make([]float64, n)
	for tag, count := range utterances {
		if count > 0 {
			c.prior[tag], c.mean[tag] = count/float64(c.total(markUtterances)), c.tokens[tag]/count
			c.deviation[tag] = math.Sqrt(max(1, squares[tag]/count-c.mean[tag]*c.mean[tag]))
			c.logPeak[tag] = -math.Log(c.deviation[tag] * math.Sqrt(2*math.Pi))
		}
	}
	c.activate(func(tag int) bool { return utterances[tag] > 0 })
	if c.vocabulary = 1; c.settings.Method == Analytical {
		for _, w := range c.index.words {
			if c.known(w) && int(w) >= len(markers) {
				c.vocabulary++
			}
		}
	}
}

func (c *counting) known(at id) bool { return c.total(at) >= int64(c.settings.MinCount) }

// probabilities yields P(tag | n-gram), and nothing for an n-gram that is too rare.
func (c *counting) probabilities(at id) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if !c.known(at) {
			return
		}
		// Of two n-grams with one frequency, this lets the commoner win.
		share := 1 / (float64(c.total(at)) + 0.01)
		for tag, count := range c.byTag(at) {
			if !yield(tag, count*share) {
				return
			}
		}
	}
}

// score returns logarithms.
func (c *counting) score(p pair) []float64 {
	if c.settings.Method == Analytical {
		return c.analytical(p)
	}
	scores := c.frequencies(p.now)
	for tag, score := range scores {
		// A trace of the prior breaks ties, and decides if no n-gram is known.
		scores[tag] = math.Log(score + 1e-4*c.prior[tag])
		if c.settings.weighsLength() {
			scores[tag] += c.settings.LengthExponent * c.logLengthWeight(tag, len(p.now.words()))
		}
	}
	return scores
}

// frequencies returns each tag's naive or weighted score.
func (c *counting) frequencies(t turn) []float64 {
	highest := make([][maxOrder]float64, len(c.tags))
	for n, at := range c.index.known(t, c.settings.Order) {
		for tag, p := range c.probabilities(at) {
			if p > highest[tag][n-1] {
				highest[tag][n-1] = p
			}
		}
	}
	scores := make([]float64, len(c.tags))
	for tag := range scores {
		for i, p := range highest[tag][:c.settings.Order] {
			if c.settings.weighsOrders() {
				scores[tag] += c.settings.OrderWeights[i] * p
			} else if p > scores[tag] {
				scores[tag] = p
			}
		}
	}
	return scores
}

// logLengthWeight is the normal density of a length under the tag's mean and deviation.
func (c *counting) logLengthWeight(tag, length int) float64 {
	z := (float64(length) - c.mean[tag]) / c.deviation[tag]
	return c.logPeak[tag] - z*z/2
}

// explain returns, for each n, the n-gram that most favours the tag.
func (c *counting) explain(p pair, tag, rival int) map[id]float64 {
	if c.settings.Method == Analytical {
		return c.explainAnalytical(p, tag, rival)
	}
	var best [maxOrder]id
	var highest [maxOrder]float64
	for n, at := range c.index.known(p.now, c.settings.Order) {
		for t, p := range c.probabilities(at) {
			if t == tag && p > highest[n-1] {
				best[n-1], highest[n-1] = at, p
			}
		}
	}
	reasons := map[id]float64{}
	for i, p := range highest {
		if p > 0 && best[i] > end { // <s> and </s> alone are only the prior
			reasons[best[i]] = p
		}
	}
	return reasons
}

func (c *counting) saved(at id) iter.Seq2[int, float64] {
	if !c.known(at) && !c.index.isFact(at) {
		at = -1
	}
	return c.byTag(at)
}

func (c *counting) restore(at id, tag int, value float64) bool {
	return value == math.Trunc(value) && c.add(at, tag, int64(value))
}
