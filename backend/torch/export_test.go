//go:build libtorch

package torch

import "testing"

// Rehearse has the CPU take the GPU's ways until the test ends.
func Rehearse(t *testing.T) {
	rehearsing = true
	t.Cleanup(func() { rehearsing = false })
}
