//go:build libtorch

package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
)

func TestTrain(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a real encoder")
	}
	out := filepath.Join(t.TempDir(), "model")
	score, err := train(t.Context(), "../labelled-chats.jsonl", out)
	require.NoError(t, err)
	assert.Greater(t, score, 0.6)

	m, err := erc.Open(t.Context(), out+"-int8")
	require.NoError(t, err)
	defer m.Close()
	p, err := erc.NewSession(m).Add(t.Context(), erc.Utterance{Text: "I am so happy!"})
	require.NoError(t, err)
	assert.Equal(t, "joy", p.Label)
}
