//go:build !linux

package cpu

type arena struct{}

func (*arena) reserve(words int) []float32 { return make([]float32, words) }
func (*arena) free()                       {}
