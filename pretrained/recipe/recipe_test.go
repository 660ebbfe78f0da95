//go:build libtorch

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
)

func TestWrittenTurnsHaveAKnownLabel(t *testing.T) {
	var m material
	m.writtenAbroad = map[string][]erc.Conversation{}
	require.NoError(t, m.readWritten(""))
	assert.Len(t, m.writtenAbroad, 17)
	for _, c := range slices.Concat(m.written, m.sympathy, m.pairs, m.news, m.otherLanguages, inOrder(m.writtenAbroad)) {
		for _, u := range c.Utterances {
			require.Contains(t, labels, u.Label, c.ID)
			require.NotEmpty(t, strings.TrimSpace(u.Text), c.ID)
		}
	}
}

func TestASmallLetterIsATossUpWithNeutral(t *testing.T) {
	c := erc.Conversation{Utterances: make([]erc.Utterance, 3)}
	require.NoError(t, setLabels(c, ".Aj"))
	var s trainingSet
	s.addLabelled([]erc.Conversation{c})
	assert.Equal(t, []distribution{{4: 1}, {0: 1}, {3: 0.5, 4: 0.5}}, s.targets[0])

	assert.ErrorContains(t, setLabels(c, ".A"), "3 turns and 2 labels")
}

func TestSlippedSubtitlesAreRejected(t *testing.T) {
	assert.True(t, aligned("Where is my coat?", "Wo ist mein Mantel?"))
	assert.True(t, aligned("Where is my coat?", "我的外套在哪？"))
	assert.False(t, aligned("Where is my coat?", "Hier ist dein Hut."))
	assert.False(t, aligned("Go home.", "Geh nach Hause, es ist schon sehr spät."))
}
