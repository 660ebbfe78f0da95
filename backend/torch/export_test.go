//go:build libtorch

package torch

import "testing"

// ImitateGPU has the CPU run the code that is meant for a GPU, until the test ends.
func ImitateGPU(t *testing.T) {
	imitatingGPU = true
	t.Cleanup(func() { imitatingGPU = false })
}
