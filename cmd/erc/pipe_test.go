//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPipeIsAnsweredLineByLineUntilAnInterrupt(t *testing.T) {
	command := exec.CommandContext(t.Context(), "erc", "classify", "--output", "jsonl", "-")
	in, err := command.StdinPipe()
	require.NoError(t, err)
	out, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	answers := bufio.NewScanner(out)
	for i, turn := range [][2]string{{"I love it!", "joy"}, {"I hate you.", "anger"}} {
		fmt.Fprintln(in, "Ana:", turn[0])
		require.True(t, answers.Scan())
		assert.Contains(t, answers.Text(), fmt.Sprintf(`"index":%d,"speaker":"Ana","text":%q,"label":%q`, i, turn[0], turn[1]))
	}
	require.NoError(t, command.Process.Signal(os.Interrupt))
	assert.EqualError(t, command.Wait(), "exit status 1")
}

func TestAnInterruptedPipeStillGetsItsReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "live.html")
	command := exec.CommandContext(t.Context(), "erc", "classify", "--output", "jsonl", "--report", path, "-")
	in, err := command.StdinPipe()
	require.NoError(t, err)
	out, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	fmt.Fprintln(in, "Ana: The van is here.")
	require.True(t, bufio.NewScanner(out).Scan())

	require.NoError(t, command.Process.Signal(os.Interrupt))
	require.EqualError(t, command.Wait(), "exit status 1")
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(page), "The van is here.")
}
