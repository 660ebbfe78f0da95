//go:build linux

package scripts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runCUDAScript runs a copy of cuda.sh among mocks of ldd, Python and the benchmark. It returns
// the library path that the benchmark saw, or else the script's complaint.
func runCUDAScript(t *testing.T, lddSays, torchVersion string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	script, err := os.ReadFile("cuda.sh")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"scripts/cuda.sh":                  string(script),
		"bin/cuda/bench":                   `echo "[${LD_LIBRARY_PATH:-}]"`,
		"mocks/ldd":                        "echo 'libtorch_cpu.so => " + lddSays + "'",
		"mocks/python3":                    `case $2 in *version*) echo ` + torchVersion + ` ;; *) echo "$PWD/python-torch" ;; esac`,
		"python-torch/lib/libtorch_cpu.so": "",
	} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text), 0o700))
	}
	command := exec.CommandContext(t.Context(), "sh", filepath.Join(dir, "scripts", "cuda.sh"), "bench")
	command.Env = []string{"PATH=" + filepath.Join(dir, "mocks") + ":" + os.Getenv("PATH")}
	out, err := command.CombinedOutput()
	return string(out), err
}

func TestTheLibtorchOfTheBuildComesBeforePythons(t *testing.T) {
	out, err := runCUDAScript(t, "/built/lib/libtorch_cpu.so", "2.10.0")
	require.NoError(t, err, out)
	assert.Equal(t, "[]\n", out)
}

func TestPythonsLibtorchMustBeOfAVersionThatWorks(t *testing.T) {
	out, err := runCUDAScript(t, "not found", "2.10.0+cu128")
	require.NoError(t, err, out)
	assert.Contains(t, out, "python-torch/lib]")

	out, err = runCUDAScript(t, "not found", "2.1.0")
	require.Error(t, err)
	assert.Contains(t, out, "has torch 2.1.0")
}
