package erc_test

import (
	"context"
	"io"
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
	"github.com/erc/erc/internal/fixture"
)

// The echo kind uses only what a package outside this module can.
func init() {
	erc.Register(erc.Kind{
		Name:    "echo",
		Version: 2,
		Open: func(_ context.Context, _ fs.FS, info erc.Info, _ erc.Options) (erc.Classifier, error) {
			var details struct{ Lower bool }
			return echo{}, info.Computation.Decode(&details)
		},
		Recognise: func(_ context.Context, files fs.FS) (erc.Info, []string, error) {
			labels, err := fs.ReadFile(files, "echo.txt")
			if err != nil {
				return erc.Info{}, nil, erc.ErrNotModel
			}
			return erc.Info{Labels: strings.Fields(string(labels)), Uncalibrated: true}, []string{"echo.txt"}, nil
		},
	})
}

func echoFolder() erc.Folder {
	return erc.Folder{
		Info: erc.Info{Kind: "echo", Labels: []string{"<a>", "b"}, Settings: []byte(`{"rate": 0.5}`)},
		Files: map[string]func(io.Writer) error{"data.txt": func(w io.Writer) error {
			_, err := io.WriteString(w, "weights")
			return err
		}},
	}
}

func saved(t *testing.T, f erc.Folder) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "model")
	require.NoError(t, f.Save(t.Context(), dir, false))
	return dir
}

// replace edits a file of a folder, giving pairs of old and new text.
func replace(t *testing.T, dir, name string, pairs ...string) string {
	t.Helper()
	fixture.Edit(t, filepath.Join(dir, name), func(text string) string {
		edited := strings.NewReplacer(pairs...).Replace(text)
		require.NotEqual(t, text, edited)
		return edited
	})
	return dir
}

func TestAnOutsideKindSavesAndOpens(t *testing.T) {
	seen := erc.Conversation{Utterances: turns("ab")}
	f := echoFolder()
	f.TrainedOn = []uint64{seen.Fingerprint(), 1}
	dir := saved(t, f)
	require.ErrorIs(t, erc.CheckSave(dir, false), erc.ErrModelExists)

	m, err := erc.Open(t.Context(), dir)
	require.NoError(t, err)
	assert.True(t, m.TrainedOn(seen))
	assert.False(t, m.TrainedOn(erc.Conversation{Utterances: turns("ba")}))
	assert.True(t, m.Calibrated())

	state, err := m.Resume(t.Context(), turns("abc"))
	require.NoError(t, err)
	p, _, err := m.Step(t.Context(), state, erc.Utterance{Text: "d"})
	require.NoError(t, err)
	assert.Equal(t, "bcd", p.Label, "the handle steps for a kind that cannot")
	all, err := m.ClassifyAll(t.Context(), []erc.Conversation{{}, seen})
	require.NoError(t, err)
	assert.Equal(t, [][]erc.Prediction{{}, {{Label: "a"}, {Label: "ab"}}}, all)

	require.NoError(t, m.Close())
	_, err = m.Classify(t.Context(), seen)
	assert.ErrorIs(t, err, erc.ErrClosed)
}

func TestAKindOpensAFolderThatAnotherToolWrote(t *testing.T) {
	dir := fixture.Write(t, map[string]string{"echo.txt": "a b", "README": "no part of it"})
	m, err := erc.Open(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, "echo", m.Info().Kind)
	assert.False(t, m.Calibrated())

	f, err := erc.ReadFolder(t.Context(), os.DirFS(dir))
	require.NoError(t, err)
	copyDir := saved(t, f)
	assert.NoFileExists(t, filepath.Join(copyDir, "README"))
	copied, err := erc.Open(t.Context(), copyDir)
	require.NoError(t, err)
	assert.False(t, copied.Calibrated())

	changed, err := erc.Open(t.Context(), replace(t, dir, "echo.txt", "b", "c"))
	require.NoError(t, err)
	assert.NotEqual(t, m.Digest(), changed.Digest())

	_, err = erc.Open(t.Context(), t.TempDir())
	assert.ErrorIs(t, err, erc.ErrNotModel)
}

func TestSaveRefusesWhatWouldNotOpen(t *testing.T) {
	for want, spoil := range map[string]func(*erc.Folder){
		"no kind":             func(f *erc.Folder) { f.Info.Kind = "" },
		"sorted and distinct": func(f *erc.Folder) { f.Info.Labels = []string{"b", "a"} },
		"not UTF-8":           func(f *erc.Folder) { f.Info.Labels = []string{"\xfe", "\xff"} },
		`called "../data"`:    func(f *erc.Folder) { f.Files["../data"] = f.Files["data.txt"] },
		`called "erc.json"`:   func(f *erc.Folder) { f.Files["erc.json"] = f.Files["data.txt"] },
	} {
		f := echoFolder()
		spoil(&f)
		dir := filepath.Join(t.TempDir(), "model")
		require.ErrorContains(t, f.Save(t.Context(), dir, false), want)
		assert.NoDirExists(t, dir)
	}
}

func TestAnEditedFolderIsRefused(t *testing.T) {
	const changed = "erc.json is damaged: it has changed since it was saved"
	for _, c := range []struct{ file, from, to, want string }{
		{"data.txt", "w", "W", "data.txt is damaged"},
		{"erc.json", "{", "", "erc.json is damaged"},
		{"erc.json", `"b"`, `"c"`, changed},
		{"erc.json", "0.5", "0.6", changed},
		{"erc.json", `"digest"`, `"note"`, changed},
		{"erc.json", `"format": 2`, `"format": 1`, changed},
		{"erc.json", `"format": 2`, `"format": 3`, "upgrade erc"},
	} {
		_, err := erc.Open(t.Context(), replace(t, saved(t, echoFolder()), c.file, c.from, c.to))
		require.ErrorContains(t, err, c.want, c.to)
	}

	_, err := erc.Open(t.Context(), replace(t, saved(t, echoFolder()), "erc.json", "  ", "\t", "\n", "\r\n"))
	assert.NoError(t, err, "only the layout of the file changed")
}

func TestAnEditedFormat1FolderIsRefusedWhereThatShows(t *testing.T) {
	for want, pairs := range map[string][]string{
		`"anger" follows "joy"`:        {`"anger"`, `"joy"`, `"joy"`, `"anger"`},
		`"joy" follows "joy"`:          {`"anger"`, `"joy"`},
		"is empty":                     {`"anger"`, `""`},
		"does not list trained-on.bin": {"trained-on.bin", "other.bin"},
		"records no computation":       {`"kind"`, `"computation": {"version": 1}, "kind"`},
	} {
		for _, sample := range []string{"compact-format1", "linear-format1", "mplp-format1"} {
			_, err := erc.Open(t.Context(), replace(t, fixture.Copy(t, "models", sample), "erc.json", pairs...))
			assert.ErrorContains(t, err, want, sample)
		}
	}
}

func TestAnUnknownComputationIsRefused(t *testing.T) {
	save := func(version int, details any) string {
		computation, err := erc.NewComputation(version, details)
		require.NoError(t, err)
		f := echoFolder()
		f.Info.Computation = computation
		return saved(t, f)
	}
	known := map[string]bool{"lower": true}
	m, err := erc.Open(t.Context(), save(2, known))
	require.NoError(t, err)
	var details map[string]bool
	require.NoError(t, m.Info().Computation.Decode(&details))
	assert.Equal(t, known, details)

	_, err = erc.Open(t.Context(), save(3, known))
	require.ErrorIs(t, err, erc.ErrTooNew)
	require.ErrorContains(t, err, "upgrade erc")
	_, err = erc.ReadFolder(t.Context(), os.DirFS(save(3, known)))
	require.ErrorIs(t, err, erc.ErrTooNew)
	_, err = erc.Open(t.Context(), save(2, map[string]bool{"stem": true}))
	require.ErrorIs(t, err, erc.ErrTooNew)

	f := echoFolder()
	f.Info.Kind = "unheard-of"
	_, err = erc.Open(t.Context(), saved(t, f))
	assert.ErrorContains(t, err, "import the package")
}

// The sample has compact-format1's weights and spells out what format 1 computes, so
// PyTorch's answers for that folder hold for it too.
func TestFormat2Opens(t *testing.T) {
	m, err := erc.Open(t.Context(), fixture.Path("models", "compact-format2"))
	require.NoError(t, err)
	defer m.Close()
	assert.Equal(t, 1, m.Info().Computation.Version)
	conversations, err := dataset.Read(fixture.Path("parity", "conversations.jsonl"), dataset.Options{})
	require.NoError(t, err)
	all, err := m.ClassifyAll(t.Context(), conversations)
	require.NoError(t, err)
	fixture.Agree(t, "compact-format1.json", slices.Concat(all...), 1e-4)

	edited := replace(t, fixture.Copy(t, "models", "compact-format2"), "erc.json", `"normalisation": 1`, `"normalisation": 2`)
	_, err = erc.Open(t.Context(), edited)
	assert.ErrorContains(t, err, "it has changed since it was saved")
}
