package split_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/split"
)

// corpus makes a conversation of each string, with a label for each letter.
func corpus(labels ...string) (cs []erc.Conversation) {
	for _, letters := range labels {
		var c erc.Conversation
		for _, r := range letters {
			c.Utterances = append(c.Utterances, erc.Utterance{Label: string(r)})
		}
		cs = append(cs, c)
	}
	return cs
}

func TestHoldOutKeepsRareLabelsOnBothSides(t *testing.T) {
	labels := []string{"nx", "nr", "nr"}
	for range 97 {
		labels = append(labels, "nn")
	}
	train, dev, err := split.HoldOut(corpus(labels...))
	require.NoError(t, err)
	assert.InDelta(t, 10, len(dev), 1)
	assert.Len(t, train, 100-len(dev))
	assert.Equal(t, 1, erc.CountLabels(train)["x"], "the only example stays in training")
	assert.Equal(t, 1, erc.CountLabels(dev)["r"])
}

func TestHoldOutOfVeryLittle(t *testing.T) {
	train, dev, err := split.HoldOut(corpus("ab", "a"))
	require.NoError(t, err)
	assert.Equal(t, corpus("ab"), train)
	assert.Equal(t, corpus("a"), dev)

	_, _, err = split.HoldOut(corpus("ab"))
	assert.ErrorIs(t, err, erc.ErrNeedsDev)
}
