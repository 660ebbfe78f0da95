//go:build !unix

package kernel

import "pgregory.net/rapid"

func fence(_ *rapid.T, n int, _ bool) []float32 { return make([]float32, n) }
