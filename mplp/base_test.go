//go:build libtorch

package mplp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
)

// pickledBase returns the tiny BART saved as facebook/bart-large is. Like that of
// facebook/bart-large-cnn, its <mask> has an id past the table of embeddings.
func pickledBase(t *testing.T, weights string) string {
	t.Helper()
	dir := fixture.Copy(t, "tiny-bart")
	require.NoError(t, os.Remove(filepath.Join(dir, "model.safetensors")))
	data, err := os.ReadFile(fixture.Path("weights", weights))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pytorch_model.bin"), data, 0o600))
	fixture.Edit(t, filepath.Join(dir, "tokenizer.json"), func(text string) string {
		require.Contains(t, text, `"<mask>":4,`)
		return strings.NewReplacer(`"<mask>":4,`, `"<mask>":400,`, `"id":4,`, `"id":400,`).Replace(text)
	})
	return dir
}

func TestTrainingFromAPickledBase(t *testing.T) {
	var stages []any
	for _, weights := range []string{"bart-legacy.bin", "bart-zip.bin"} {
		j := tinyJob(t)
		j.Base = pickledBase(t, weights)
		stages = append(stages, trained(t, j)[stage2File])

		predictions, err := open(t, j.Out).Classify(t.Context(), j.Train[0])
		require.NoError(t, err)
		assert.Len(t, predictions, len(j.Train[0].Utterances))
	}
	assert.NotZero(t, stages[0])
	assert.Equal(t, stages[0], stages[1], "both layouts hold the same weights")
}
