//go:build libtorch

package export_test

import (
	"context"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/export"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/retriever"
)

// A store keeps indexes outside the model folder, by their corpus's digest.
type store map[string]erc.Searcher

func (store) Name() string { return "store" }

func (s store) Index(ctx context.Context, c erc.Corpus) (erc.Searcher, error) {
	searcher, err := retriever.BM25{}.Index(ctx, c)
	s[c.Digest] = erc.SearchFunc(searcher.Search)
	return s[c.Digest], err
}

func (s store) LoadIndex(_ context.Context, c erc.Corpus, _ fs.FS) (erc.Searcher, error) {
	return s[c.Digest], nil
}

func TestAnExportHoldsNoTrainingText(t *testing.T) {
	const planted = "xylophagous"
	bertScore, err := retriever.NewBERTScore(t.Context(), fixture.Path("tiny-bert"), 0)
	require.NoError(t, err)
	for _, r := range []erc.Retriever{retriever.BM25{}, bertScore, store{}} {
		j := mplp.Job{
			Settings: mplp.Defaults(), Train: corpus(t), Dev: corpus(t), Base: fixture.Path("tiny-bart"),
			Backend: torch.Backend{Threads: 1}, Retriever: r, Out: filepath.Join(t.TempDir(), "model"),
		}
		j.Settings.Epochs1, j.Train[0].ID = 1, planted
		j.Train[0].Utterances[0] = erc.Utterance{Speaker: planted, Text: planted, ID: planted, Label: "joy"}
		_, err := mplp.Train(t.Context(), j)
		require.NoError(t, err)
		assert.Equal(t, []string{"experience.json"}, holding(t, j.Out, planted))

		out := exported(t, j.Out, export.Options{ONNX: true, KeepIndex: r.Name() != "store"})
		assert.Empty(t, holding(t, out, planted), r.Name())
		assert.Empty(t, holding(t, out, "|  |"), "the page explains every input and output")
		assert.Equal(t, answers(t, open(t, j.Out, erc.WithRetriever(r))), answers(t, open(t, out, erc.WithRetriever(r))), r.Name())
	}
}
