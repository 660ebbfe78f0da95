package ngram

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
)

// The worked examples of the slides that describe the five approaches.

var chained = erc.Utterance{Text: "I don’t want to be chained to a wall."}

// slides returns a model whose counts give the slides' probabilities. What is left of
// each n-gram's 1,000 occurrences is spread thinly over other tags. The slides'
// sums need their two trigram values swapped, as here.
func slides(t *testing.T, method Method) (*Model, *counting) {
	t.Helper()
	m, err := New(Settings{Method: method, LengthExponent: 1})
	require.NoError(t, err)
	m.classes = []string{"GEN", "DTL", "1", "2", "3", "4", "5", "6", "7", "8"}
	c := m.scorer.(*counting)
	for phrase, counts := range map[string][2]int64{
		"don't": {665, 0}, "want": {0, 452},
		"to a": {692, 0}, "want to": {0, 443},
		"<s> i don't": {592, 0}, "i don't want": {0, 524},
		"i don't want to": {270, 0}, "don't want to be": {0, 833},
		"<s> i don't want to": {250, 0}, "i don't want to be": {0, 1000},
	} {
		at := m.index.parse(phrase)
		c.add(at, 0, counts[0])
		c.add(at, 1, counts[1])
		for i := range int(1000 - counts[0] - counts[1]) {
			c.add(at, 2+i%8, 1)
		}
	}
	// Each tag's mean length is the utterance's 10 tokens, and its deviation gives the slides' weight.
	for tag := range m.classes {
		weight := []float64{0.0396, 0.0228, 0.01}[min(tag, 2)]
		c.add(markUtterances, tag, 1000)
		c.add(markTokens, tag, 1000*10)
		c.add(markSquares, tag, int64(1000*(10*10+1/(2*math.Pi*weight*weight))))
	}
	c.refresh()
	return m, c
}

func TestTheSlidesArithmetic(t *testing.T) {
	for method, want := range map[Method]struct {
		label           string
		gen, dtl, digit float64
	}{
		Naive:           {"DTL", 0.692, 1, 1e-3},
		Weighted:        {"DTL", 1.255, 2.086, 1e-3},
		Lengths:         {"GEN", 0.027, 0.023, 1e-3},
		WeightedLengths: {"GEN", 0.0497, 0.0476, 1e-4},
	} {
		m, c := slides(t, method)
		scores := c.score(m.pair(nil, chained, false))
		assert.InDeltaSlice(t, []float64{want.gen, want.dtl}, []float64{math.Exp(scores[0]), math.Exp(scores[1])}, want.digit/2, method)
		p, _, err := m.Step(t.Context(), nil, chained)
		require.NoError(t, err)
		assert.Equal(t, want.label, p.Label, method)
	}
}

func TestEvidenceStartsWithTheDecidingNGram(t *testing.T) {
	m, _ := slides(t, Naive)
	m.evidence = true
	p, _, err := m.Step(t.Context(), nil, chained)
	require.NoError(t, err)
	first := p.Evidence[0]
	assert.Equal(t, erc.Evidence{Kind: erc.NGram, Text: "i don't want to be", Label: "DTL", Weight: first.Weight}, first)
	assert.InDelta(t, 1, first.Weight, 1e-4)
}

func TestRepeatingIsAnAcknowledgement(t *testing.T) {
	m, err := New(Settings{Method: Analytical})
	require.NoError(t, err)
	// Each reply occurs under both tags, so that only the repetition tells them apart.
	for _, turns := range [][3]string{
		{"and then you open the door on the far left side.", "open the door", "ACK"},
		{"after that you close the lid and wait a minute more.", "close the lid", "ACK"},
		{"so what do we need to do before we go in?", "open the door", "GEN"},
		{"and is there any more to do when it is full?", "close the lid", "GEN"},
	} {
		require.NoError(t, m.Learn(&erc.Utterance{Text: turns[0]}, erc.Utterance{Text: turns[1], Label: turns[2]}))
	}
	for before, want := range map[string]string{
		"so then you check that your tire is not flat.":  "ACK",
		"so what should we do now before we drive away?": "GEN",
	} {
		p, err := erc.NewSession(m, erc.Utterance{Text: before}).Add(t.Context(), erc.Utterance{Text: "check the tire"})
		require.NoError(t, err)
		assert.Equal(t, want, p.Label)
	}
}
