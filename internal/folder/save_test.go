package folder_test

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/folder"
)

func save(t *testing.T, target folder.Target, version string) error {
	t.Helper()
	return target.Save(t.Context(), version, nil, map[string]folder.Content{"weights": folder.JSON(version)})
}

func saved(t *testing.T, dir string) string {
	t.Helper()
	version, err := folder.Read[string](t.Context(), os.DirFS(dir))
	require.NoError(t, err)
	return version
}

func TestAModelIsReplacedOnlyByForce(t *testing.T) {
	parent := fixture.Write(t, map[string]string{".model.erc-draft-1/weights": "left by a killed save"})
	dir := filepath.Join(parent, "model")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, save(t, folder.Target{Dir: dir}, "first"))
	require.ErrorIs(t, save(t, folder.Target{Dir: dir}, "second"), folder.ErrModelExists)
	assert.Equal(t, "first", saved(t, dir))

	link := filepath.Join(t.TempDir(), "latest")
	require.NoError(t, os.Symlink(dir, link))
	require.NoError(t, save(t, folder.Target{Dir: link, Force: true}, "third"))
	assert.Equal(t, "third", saved(t, dir))
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	assert.Len(t, entries, 1, "nothing is left beside the model")
}

func TestNothingElseIsEverReplaced(t *testing.T) {
	dir := fixture.Write(t, map[string]string{"file": "mine", "notes/a.txt": "mine", "other/erc.json": "{}"})
	model := filepath.Join(dir, "model")
	require.NoError(t, save(t, folder.Target{Dir: model}, "first"))
	require.NoError(t, os.WriteFile(filepath.Join(model, "README"), nil, 0o600))
	for _, name := range []string{"file", "notes", "other", "model", "."} {
		require.ErrorIs(t, save(t, folder.Target{Dir: filepath.Join(dir, name), Force: true}, "second"), folder.ErrDestination, name)
	}
	for _, name := range []string{"file", "notes/a.txt", "other/erc.json", "model/README"} {
		assert.FileExists(t, filepath.Join(dir, name))
	}
}

func TestAFullDiskLeavesTheOldModelWhole(t *testing.T) {
	target := folder.Target{Dir: filepath.Join(t.TempDir(), "model"), Force: true}
	require.NoError(t, save(t, target, "first"))
	err := target.Save(t.Context(), "second", nil, map[string]folder.Content{"weights": func(io.Writer) error {
		return &fs.PathError{Op: "write", Path: "weights", Err: syscall.ENOSPC}
	}})
	require.ErrorContains(t, err, "check that the disk has room")
	assert.Equal(t, "first", saved(t, target.Dir))
}

func TestASecondSaveWaitsForTheFirst(t *testing.T) {
	target := folder.Target{Dir: filepath.Join(t.TempDir(), "model"), Force: true}
	require.NoError(t, save(t, target, "old"))

	// The second save starts, and gives up, while the first is writing.
	var secondErr error
	err := target.Save(t.Context(), "first", nil, map[string]folder.Content{"weights": func(io.Writer) error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		secondErr = target.Save(ctx, "second", nil, nil)
		return nil
	}})
	require.NoError(t, err)
	require.ErrorIs(t, secondErr, context.DeadlineExceeded)
	assert.Equal(t, "first", saved(t, target.Dir))
}

// saveTogether returns how many of eight concurrent saves succeeded.
func saveTogether(t *testing.T, target folder.Target) int {
	t.Helper()
	var succeeded atomic.Int32
	var saves sync.WaitGroup
	for _, version := range "abcdefgh" {
		saves.Go(func() {
			if err := save(t, target, string(version)); err != nil {
				assert.ErrorIs(t, err, folder.ErrModelExists)
				return
			}
			succeeded.Add(1)
		})
	}
	saves.Wait()
	assert.Len(t, saved(t, target.Dir), 1)
	return int(succeeded.Load())
}

func TestConcurrentSavesLeaveOneWholeModel(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "model")
	assert.Equal(t, 1, saveTogether(t, folder.Target{Dir: dir}))
	assert.Equal(t, 8, saveTogether(t, folder.Target{Dir: dir, Force: true}))
	assert.Equal(t, []string{"model"}, namesIn(t, parent))
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
