//go:build cgo

package onnx_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	ort "github.com/yalue/onnxruntime_go"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/onnx"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture"
)

func doubling() *graph.Program {
	var b graph.Builder
	b.Entry("double", map[string]graph.Value{"y": b.Floats("x", 1).Scale(2)})
	program, _ := b.Program()
	return program
}

func Example() {
	runner, err := onnx.Backend{}.Load(context.Background(), doubling(), nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer runner.Close()
	out, _ := runner.Run(context.Background(), "double", graph.Inputs{"x": graph.Matrix([]float32{1, 2}, 1)})
	fmt.Println(out["y"].Data)
	// Output: [2 4]
}

func TestConformance(t *testing.T) { erctest.Backend(t, onnx.Backend{Threads: 1}) }

func TestLoadingLeavesNoFileAndNeverFallsBack(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	r, err := onnx.Backend{}.Load(t.Context(), doubling(), nil)
	require.NoError(t, err)
	defer r.Close()
	_, err = onnx.Backend{Device: "cuda:99"}.Load(t.Context(), doubling(), nil)
	require.ErrorContains(t, err, `cannot use device "cuda:99"`)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestRunningOutOfMemoryIsAnError(t *testing.T) {
	const n = 1 << 23 // n² floats are more than can be addressed
	var b graph.Builder
	square := b.Floats("x", 1).MatMul(b.Floats("y", 1), n)
	b.Entry("e", map[string]graph.Value{"y": square.Select(b.Indices("row"))})
	p, err := b.Program()
	require.NoError(t, err)
	r, err := onnx.Backend{Threads: 1}.Load(t.Context(), p, nil)
	require.NoError(t, err)
	defer r.Close()

	column := graph.Matrix(make([]float32, n), 1)
	in := graph.Inputs{"x": column, "y": column, "row": graph.Indices{0}}
	_, err = r.Run(t.Context(), "e", in)
	require.ErrorIs(t, err, graph.ErrOutOfMemory)
	in["x"] = graph.Matrix([]float32{1}, 1)
	_, err = r.Run(t.Context(), "e", in)
	assert.NoError(t, err)
}

// fresh reports whether this is a process of the test's own, where no library is loaded. If
// it is not, it runs the test in one.
func fresh(t *testing.T) bool {
	t.Helper()
	if os.Getenv("ERC_FRESH") != "" {
		return true
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	command.Env = append(os.Environ(), "ERC_FRESH=1")
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return false
}

func TestAMissingOrOldLibraryIsNamed(t *testing.T) {
	if !fresh(t) {
		return
	}
	dir := fixture.Write(t, map[string]string{"old.c": `
		static void *api(unsigned version) { return 0; }
		static const char *name(void) { return "1.16.0"; }
		static void *base[] = {api, name};
		void *OrtGetApiBase(void) { return base; }`})
	old := filepath.Join(dir, "old.so")
	require.NoError(t, exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", old, filepath.Join(dir, "old.c")).Run())
	t.Setenv("ORT_DISABLE_TELEMETRY", "")
	for library, cause := range map[string]string{old: "is too old", old + ".absent": "cannot load"} {
		_, err := onnx.Backend{Library: library}.Load(t.Context(), doubling(), nil)
		require.ErrorContains(t, err, library)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "scripts/onnxruntime.sh")
	}
	assert.Equal(t, "1", os.Getenv("ORT_DISABLE_TELEMETRY"))
	_, err := onnx.Backend{}.Version()
	assert.NoError(t, err, "a failure does not stop the next try")
}

func TestItSharesAHostsEnvironment(t *testing.T) {
	if os.Getenv("ONNXRUNTIME") == "" {
		t.Skip("ONNXRUNTIME is not set; scripts/onnxruntime.sh sets it")
	}
	if !fresh(t) {
		return
	}
	t.Setenv("ORT_DISABLE_TELEMETRY", "1")
	ort.SetSharedLibraryPath(os.Getenv("ONNXRUNTIME"))
	require.NoError(t, ort.InitializeEnvironment())
	r, err := onnx.Backend{Library: "unused"}.Load(t.Context(), doubling(), nil)
	require.NoError(t, err)
	require.NoError(t, r.Close())
	assert.True(t, ort.IsInitialized())
	assert.NoError(t, ort.DestroyEnvironment())
}
