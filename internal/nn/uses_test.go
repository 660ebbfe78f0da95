//go:build libtorch

package nn_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/compact"
	"github.com/erc/erc/export"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/retriever"
)

var labelled = []erc.Utterance{
	{Speaker: "A", Text: "the van is late again, and nobody at the depot will pick up the phone", Label: "anger"},
	{Speaker: "B", Text: "new plates", Label: "joy"},
}

func TestEveryArchitectureIsABaseThatExports(t *testing.T) {
	corpus := slices.Repeat([]erc.Conversation{{Utterances: labelled[:1]}, {Utterances: labelled[1:]}}, 4)
	for _, kind := range nn.Architectures() {
		t.Run(kind, func(t *testing.T) {
			job := compact.Job{
				Settings: compact.Defaults(), Train: corpus, Dev: corpus, Base: os.DirFS(fixture.Path("tiny-" + kind)),
				Backend: backends.Torch(torch.BF16), Out: filepath.Join(t.TempDir(), "model"),
			}
			job.Settings.Epochs = 15
			job.Settings.HeadRate = 1e-2
			job.Settings.Rate = 3e-3
			_, err := compact.Train(t.Context(), job)
			require.NoError(t, err)
			exported := filepath.Join(t.TempDir(), "exported")
			require.NoError(t, export.Folder(t.Context(), job.Out, exported, export.Options{Int8: true, ONNX: true}))

			for _, b := range backends.All {
				m, err := erc.Open(t.Context(), exported, erc.WithBackend(b))
				require.NoError(t, err)
				e, err := metrics.Evaluate(t.Context(), m, corpus, metrics.Options{})
				require.NoError(t, err)
				assert.InDelta(t, 1, e.Accuracy, 0, b.Name())
				require.NoError(t, m.Close())
			}
		})
	}
}

func TestEveryArchitectureServesBERTScore(t *testing.T) {
	for _, kind := range nn.Architectures() {
		t.Run(kind, func(t *testing.T) {
			const layer = 1 // so that the encoder is cut short
			r, err := retriever.NewBERTScore(t.Context(), fixture.Path("tiny-"+kind), layer)
			require.NoError(t, err)
			index, err := r.Index(t.Context(), erc.Corpus{Utterances: labelled})
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, index.(io.Closer).Close()) })
			hits, err := index.Search(t.Context(), erc.Utterance{Text: labelled[1].Text}, 2)
			require.NoError(t, err)
			require.Len(t, hits, 2)
			assert.Equal(t, 1, hits[0].Index)
			assert.InDelta(t, 1, hits[0].Score, 1e-5)
			assert.Less(t, hits[1].Score, 0.99)
		})
	}
}
