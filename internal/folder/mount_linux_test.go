package folder_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/folder"
)

// withOwnMounts runs a test in a child process that can mount folders, unseen by any other.
func withOwnMounts(t *testing.T, test func()) {
	t.Helper()
	const variable = "ERC_TEST_OWN_MOUNTS"
	if os.Getenv(variable) != "" {
		test()
		return
	}
	if err := exec.CommandContext(t.Context(), "unshare", "-rm", "true").Run(); err != nil {
		t.Skip("needs unshare, and user namespaces")
	}
	child := exec.CommandContext(t.Context(), "unshare", "-rm", os.Args[0], "-test.run", "^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1")
	out, err := child.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// mount makes a folder that is a mount point. With MS_BIND it is on the same device as its parent.
func mount(t *testing.T, flags uintptr) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, syscall.Mount(t.TempDir(), dir, "tmpfs", flags, ""))
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(dir, 0)) })
	return dir
}

func TestAMountPointTakesAModel(t *testing.T) {
	withOwnMounts(t, func() {
		for _, flags := range []uintptr{0, syscall.MS_BIND} {
			dir := mount(t, flags)
			require.NoError(t, os.Mkdir(filepath.Join(dir, "lost+found"), 0o700))
			target := folder.Target{Dir: dir}
			checkpoints, err := target.CheckpointDir()
			require.NoError(t, err)
			require.NoError(t, os.Mkdir(checkpoints, 0o700))

			require.NoError(t, target.Check())
			require.NoError(t, target.Save(t.Context(), "first", nil, map[string]folder.Content{"old": folder.JSON(1)}))
			require.ErrorIs(t, target.Check(), folder.ErrModelExists)

			target.Force = true
			failing := map[string]folder.Content{"old": func(io.Writer) error { return errors.ErrUnsupported }}
			require.ErrorIs(t, target.Save(t.Context(), "second", nil, failing), errors.ErrUnsupported)
			assert.Equal(t, "first", saved(t, dir))

			assert.Equal(t, 8, saveTogether(t, target))
			assert.Equal(t, []string{".erc-checkpoints", "erc.json", "lost+found", "trained-on.bin", "weights"}, namesIn(t, dir))
			info, err := os.Stat(filepath.Join(dir, "weights"))
			require.NoError(t, err)
			assert.Equal(t, os.FileMode(0o600), info.Mode())
		}
	})
}

func TestASaveToAMountPointCanStopWhileItsFilesMove(t *testing.T) {
	withOwnMounts(t, func() {
		target := folder.Target{Dir: mount(t, syscall.MS_BIND), Force: true}
		require.NoError(t, save(t, target, "first"))
		ready := filepath.Join(target.Dir, ".erc-ready")
		require.NoError(t, folder.Target{Dir: ready}.Save(t.Context(), "second", nil, map[string]folder.Content{"new": folder.JSON(2)}))
		require.NoError(t, os.Rename(filepath.Join(ready, "new"), filepath.Join(target.Dir, "new")))

		_, err := folder.Read[string](t.Context(), os.DirFS(target.Dir))
		require.ErrorContains(t, err, "move the files in .erc-ready")
		require.NoError(t, save(t, target, "third"))
		assert.Equal(t, "third", saved(t, target.Dir))
		assert.Equal(t, []string{"erc.json", "trained-on.bin", "weights"}, namesIn(t, target.Dir))
	})
}

func TestAReadOnlyDestinationIsRefusedBeforeAnyWork(t *testing.T) {
	withOwnMounts(t, func() {
		volume := mount(t, syscall.MS_RDONLY)
		for _, dir := range []string{volume, filepath.Join(volume, "models", "mine")} {
			err := folder.Target{Dir: dir}.Check()
			require.ErrorIs(t, err, folder.ErrDestination)
			require.ErrorIs(t, err, syscall.EROFS)
		}
	})
}
