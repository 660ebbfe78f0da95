package train

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/metrics"
)

// corpusOf has a few examples of each of n labels, which format makes from their numbers.
func corpusOf(format string, n, examples int) (corpus []erc.Conversation) {
	for i := range n * examples {
		corpus = append(corpus, erc.Conversation{Utterances: []erc.Utterance{{Text: "hi", Label: fmt.Sprintf(format, i%n)}}})
	}
	return corpus
}

func TestLabelsThatCannotBeLearntAreRefused(t *testing.T) {
	for _, c := range []struct {
		format           string
		labels, examples int
		want             error
	}{
		{"%d", 5, 1, nil},
		{"%d", 150, 4, nil},
		{"intent %d", 100, 1, nil},
		{"intent %d", erc.MaxLabels, 1, nil},
		{"intent %d", erc.MaxLabels + 1, 2, erc.ErrTooLarge},
		{"%d.99", 20, 1, erc.ErrNotLabels},
		{"%d", 2 * erc.MaxLabels, 1, erc.ErrNotLabels},
	} {
		_, err := CheckData(corpusOf(c.format, c.labels, c.examples), nil, metrics.Accuracy, nil)
		require.ErrorIs(t, err, c.want, "%+v", c)
	}

	_, err := CheckData(corpusOf("\xff%d", 2, 1), nil, metrics.Accuracy, nil)
	require.ErrorContains(t, err, "not UTF-8")

	_, err = CheckData(corpusOf("intent %d", 2000, 1), corpusOf("other %d", 1, 1), metrics.Accuracy, nil)
	require.ErrorContains(t, err, `the label "other 0"`)
	assert.Less(t, len(err.Error()), 1000)
}
