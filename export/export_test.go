package export_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/export"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/mplp"
	"github.com/erc/erc/retriever"
)

func Example() {
	out, _ := os.MkdirTemp("", "erc-example")
	defer os.RemoveAll(out)
	err := export.Folder(context.Background(), "../testdata/models/compact-format1", out, export.Options{Int8: true, ONNX: true})
	names, _ := fs.Glob(os.DirFS(out), "model.*")
	fmt.Println(names, err)
	// Output: [model.onnx model.safetensors] <nil>
}

func exported(t *testing.T, dir string, o export.Options) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	require.NoError(t, export.Folder(t.Context(), dir, out, o))
	return out
}

func open(t *testing.T, dir string, options ...erc.Option) *erc.Model {
	t.Helper()
	m, err := erc.Open(t.Context(), dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

func corpus(t *testing.T) []erc.Conversation {
	t.Helper()
	conversations, err := dataset.Read(fixture.Path("parity", "conversations.jsonl"), dataset.Options{})
	require.NoError(t, err)
	return conversations
}

func answers(t *testing.T, m erc.Classifier) (all []erc.Prediction) {
	t.Helper()
	for result, err := range erc.ClassifyEach(t.Context(), m, slices.Values(corpus(t))) {
		require.NoError(t, err)
		all = append(all, result.Predictions...)
	}
	return all
}

// holding returns the files of a folder that contain text, in any letter case.
func holding(t *testing.T, dir, text string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		require.NoError(t, err)
		if bytes.Contains(bytes.ToLower(data), []byte(text)) {
			names = append(names, e.Name())
		}
	}
	return names
}

// The expected probabilities are PyTorch's for the folders before export.
func TestAnExportGivesTheSameAnswersOnEveryBackend(t *testing.T) {
	for _, name := range []string{"mplp-format1", "compact-format1"} {
		float := exported(t, fixture.Path("models", name), export.Options{ONNX: true, KeepIndex: true})
		quantised := exported(t, float, export.Options{Int8: true, KeepIndex: true})
		assert.NoFileExists(t, filepath.Join(quantised, "ONNX.md"), "files of the old weights are left behind")
		assert.NotEmpty(t, holding(t, quantised, `"dtype":"i8"`))
		assert.Equal(t, answers(t, open(t, quantised)), answers(t, open(t, exported(t, quantised, export.Options{KeepIndex: true}))), "int8 stays as it is")
		assert.Empty(t, holding(t, float, "|  |"), "the page explains every input and output")

		for _, b := range backends.All {
			fixture.Agree(t, name+".json", answers(t, open(t, float, erc.WithBackend(b))), 1e-4)
			m := open(t, quantised, erc.WithBackend(b))
			fixture.Agree(t, name+".json", answers(t, m), 0.05)
			erctest.ClassifierWithin(t, m, map[string]float64{"cpu": 0, "onnx": 2e-2, "torch": 1e-4}[b.Name()])
		}
	}
}

func TestAFolderWithoutTextTakesOnlyItsOwnRetriever(t *testing.T) {
	source := fixture.Path("models", "mplp-format1")
	indexed := exported(t, source, export.Options{KeepIndex: true})
	open(t, indexed, erc.WithRetriever(retriever.BM25{}))
	_, err := erc.Open(t.Context(), indexed, erc.WithRetriever(retriever.BM25{K1: 1}))
	require.ErrorIs(t, err, mplp.ErrNoText)
	_, err = erc.Open(t.Context(), exported(t, source, export.Options{}), erc.WithRetriever(retriever.BM25{}))
	require.ErrorIs(t, err, mplp.ErrNoText)

	m := open(t, exported(t, source, export.Options{KeepText: true}), erc.WithRetriever(retriever.BM25{K1: 1}), erc.WithEvidence())
	assert.Equal(t, "The van is here.", answers(t, m)[0].Evidence[0].Text)
	assert.True(t, m.TrainedOn(corpus(t)[0]))
}

// These folders are samples of what export writes. The expected probabilities are those
// that they gave when they were saved.
func TestExportsOfFormat1Open(t *testing.T) {
	for _, name := range []string{"mplp-bertscore-int8-format1", "mplp-bm25-int8-format1"} {
		fixture.Agree(t, name+".json", answers(t, open(t, fixture.Path("models", name))), 0.02)
	}
}

// The expected probabilities are PyTorch's, from oracle/vectors.py.
func TestADefaultExportSearchesByFeature(t *testing.T) {
	fresh := exported(t, fixture.Path("models", "mplp-format1"), export.Options{})
	for _, dir := range []string{fixture.Path("models", "mplp-features-format2"), fresh, exported(t, fresh, export.Options{KeepText: true})} {
		for _, b := range backends.All {
			fixture.Agree(t, "mplp-features-format2.json", answers(t, open(t, dir, erc.WithBackend(b))), 1e-4)
		}
	}
	erctest.Classifier(t, open(t, fresh))
}

func TestADefaultExportHoldsNoIndex(t *testing.T) {
	indexFiles := func(dir string) []string {
		names, err := fs.Glob(os.DirFS(dir), "index-*")
		require.NoError(t, err)
		return names
	}
	for _, name := range []string{"mplp-format1", "mplp-bm25-int8-format1", "mplp-bertscore-int8-format1"} {
		indexed := exported(t, fixture.Path("models", name), export.Options{KeepIndex: true, ONNX: true})
		assert.NotEmpty(t, indexFiles(indexed), name)
		for _, source := range []string{fixture.Path("models", name), indexed} {
			out := exported(t, source, export.Options{ONNX: true})
			assert.Empty(t, indexFiles(out), name)
			assert.Empty(t, holding(t, out, "index-corpus"), name)
			assert.Len(t, answers(t, open(t, out, erc.WithEvidence()))[0].Evidence, 3, "it still retrieves")
		}
	}
}

func TestTheDevScoreIsTheSourcesUnlessTheCopyIsScored(t *testing.T) {
	for _, name := range []string{"mplp-format1", "compact-format1", "linear-format1"} {
		source := fixture.Path("models", name)
		copied := exported(t, source, export.Options{})
		info := open(t, copied).Info()
		assert.True(t, info.DevScoreOfSource, name)
		assert.InDelta(t, open(t, source).Info().DevScore, info.DevScore, 0, name)

		// With its own answers for labels, a model scores 1.
		dev := corpus(t)[:1]
		for i, p := range answers(t, open(t, copied))[:len(dev[0].Utterances)] {
			dev[0].Utterances[i].Label = p.Label
		}
		info = open(t, exported(t, copied, export.Options{Dev: dev})).Info()
		assert.False(t, info.DevScoreOfSource, name)
		assert.InDelta(t, 1, info.DevScore, 1e-9, name)

		dev[0].Utterances[0].Label = "unheard of"
		require.ErrorContains(t, export.Folder(t.Context(), source, copied, export.Options{Dev: dev, Force: true}), "which the model lacks")
		err := export.Folder(t.Context(), source, copied, export.Options{Dev: []erc.Conversation{{}}, Force: true})
		require.ErrorIs(t, err, metrics.ErrNoLabels)
		assert.True(t, open(t, copied).Info().DevScoreOfSource, "a failure replaces nothing")
	}
}

func TestRefusals(t *testing.T) {
	source, link := fixture.Copy(t, "models", "compact-format1"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(source, link))
	for _, out := range []string{source, source + "/.", link, filepath.Join(link, "new", "inside")} {
		err := export.Folder(t.Context(), source, out, export.Options{Force: true})
		require.ErrorIs(t, err, erc.ErrDestination)
		require.ErrorContains(t, err, "never changes its input")
	}
	require.ErrorIs(t, export.Folder(t.Context(), source, exported(t, source, export.Options{}), export.Options{}), erc.ErrModelExists)
	require.ErrorContains(t, export.Folder(t.Context(), source, filepath.Dir(source), export.Options{Force: true}), "never replaced")
	require.ErrorIs(t, export.Folder(t.Context(), fixture.Path("models", "linear-format1"), t.TempDir(), export.Options{Int8: true}), export.ErrNoNetwork)

	for name, edit := range map[string]func(string) string{
		"model.safetensors": func(s string) string { return s[:len(s)-1] },
		"model.onnx":        func(s string) string { return strings.Replace(s, "Gelu", "Relu", 1) },
	} {
		out := exported(t, source, export.Options{ONNX: true})
		fixture.Edit(t, filepath.Join(out, name), edit)
		_, err := erc.Open(t.Context(), out)
		require.ErrorContains(t, err, name+" is damaged")
		require.ErrorContains(t, export.Folder(t.Context(), out, t.TempDir(), export.Options{}), name+" is damaged")
	}
}
