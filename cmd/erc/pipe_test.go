//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

func TestABadByteInALivePipeLosesNoOtherTurn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "live.html")
	run := func(flags ...string) (out, page string) {
		command := exec.CommandContext(t.Context(), "erc", append([]string{"classify", "--report", path, "-"}, flags...)...)
		command.Stdin = strings.NewReader("Ana: The van is here.\nBen: Caf\xe9 time.\nAna: It has left.\n")
		printed, err := command.Output()
		require.EqualError(t, err, "exit status 1")
		saved, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(printed), string(saved)
	}

	out, page := run()
	assert.Regexp(t, `Ana: The van is here\.\n\z`, out)
	assert.Contains(t, page, "The van is here.")

	out, page = run("--keep-going")
	assert.Regexp(t, `\Aconversation 1\n.*The van is here\.\nerror: standard input:2: .*--encoding.*\n.*It has left\.\n\z`, out)
	assert.Regexp(t, `(?s)The van is here\..*It has left\.`, page)

	out, _ = run("--keep-going", "--output", "csv")
	assert.Regexp(t, `\n1,0,,Ana,The van is here\.,.*\n,,,,,,,"?standard input:2: .*\n1,1,,Ana,It has left\.,.*\n\z`, out)
}
