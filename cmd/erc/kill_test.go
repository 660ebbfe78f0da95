//go:build libtorch

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
)

func init() {
	_, err := os.Stat(filepath.Join(os.Getenv("LIBTORCH"), "lib", "libtorch_cuda.so"))
	built["libtorch"], built["cuda"] = true, err == nil
}

func TestAKilledRunResumesToTheSameWeights(t *testing.T) {
	dir := t.TempDir()
	train := func(out string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "erc", "train", "--method", "mplp", "--base", fixture.Path("tiny-bart"),
			"--train", fixture.Path("parity", "conversations.jsonl"), "--rate", "0.01", "--epochs1", "6", "--epochs2", "8",
			"--threads", "1", "--checkpoint-every", "1ns", "--out", filepath.Join(dir, out))
	}
	require.NoError(t, train("whole").Run())

	for _, moment := range []string{"stage 1, epoch 2", "stage 1, epoch 6", "stage 2, epoch 2"} {
		run := train("killed")
		stderr, err := run.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, run.Start())
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), moment) {
				require.NoError(t, run.Process.Kill())
			}
		}
		require.EqualError(t, run.Wait(), "signal: killed")
	}
	log, err := train("killed").CombinedOutput()
	require.NoError(t, err)
	assert.Regexp(t, `^holding out .*\nresuming stage 2 after step \d+\n`, string(log))

	for _, name := range []string{"erc.json", "stage1.safetensors", "stage2.safetensors"} {
		want, err := os.ReadFile(filepath.Join(dir, "whole", name))
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join(dir, "killed", name))
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
}
