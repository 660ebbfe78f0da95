//go:build libtorch

package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/export"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/pretrained"
)

// comments returns the first comments of five GoEmotions labels that the embedded model lacks.
func comments(t *testing.T, split string, perLabel int) []erc.Conversation {
	t.Helper()
	labels := map[string]string{"0": "admiration", "1": "amusement", "7": "curiosity", "10": "disapproval", "15": "gratitude"}
	data, err := os.ReadFile(fixture.Corpus(t, "goemotions", split+".tsv"))
	require.NoError(t, err)
	var all []erc.Conversation
	taken := map[string]int{}
	for line := range strings.Lines(string(data)) {
		fields := strings.Split(line, "\t")
		if label, ok := labels[fields[1]]; ok && taken[label] < perLabel {
			taken[label]++
			all = append(all, erc.Conversation{Utterances: []erc.Utterance{{Text: fields[0], Label: label}}})
		}
	}
	require.Len(t, all, len(labels)*perLabel)
	return all
}

func TestRealInt8KeepsFineTuningFromTheEmbeddedModel(t *testing.T) {
	if testing.Short() {
		t.Skip("trains three models")
	}
	unseen := comments(t, "test", 100)
	for seed := uint64(1); seed <= 3; seed++ {
		job := compact.Job{
			Settings: compact.Defaults(),
			Train:    comments(t, "train", 40),
			Dev:      comments(t, "dev", 10),
			Base:     pretrained.Files(),
			Backend:  torch.Backend{},
			Out:      filepath.Join(t.TempDir(), "model"),
		}
		job.Settings.Seed = seed
		job.Settings.Epochs = 6
		_, err := compact.Train(t.Context(), job)
		require.NoError(t, err)

		want, err := open(t, job.Out).ClassifyAll(t.Context(), unseen)
		require.NoError(t, err)
		got, err := open(t, exported(t, job.Out, export.Options{Int8: true})).ClassifyAll(t.Context(), unseen)
		require.NoError(t, err)
		kept := 0
		for i := range want {
			if got[i][0].Label == want[i][0].Label {
				kept++
			}
		}
		t.Logf("seed %d: int8 keeps %d of %d labels", seed, kept, len(want))
		assert.GreaterOrEqual(t, 100*kept, 98*len(want), "seed %d", seed)
	}
}
