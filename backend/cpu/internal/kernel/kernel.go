// Package kernel has the inner loops of package cpu, in assembly for each processor that
// it knows and in plain Go. The exported methods check every bound first.
package kernel

//go:generate go run ./gen

// A Set is the kernels for one kind of processor.
type Set struct {
	Name       string
	width      int // of a panel, in columns
	byteOffset int // added to an activation's signed byte

	floatPanel, int8Panel product
	rowKernels
}

// A product sets one panel's columns of y to x times the panel plus its biases. A step is
// one word of a row of x and one line of the panel. An int8 word has four bytes, its steps
// come in pairs, and its row ends with the row's scale. Strides are in bytes. At each
// step of each few rows, it prefetches aheadStep bytes more of what follows the panel.
type product func(rows int, x []float32, xStride int, panel []float32, steps int, y []float32, yStride, aheadStep int)

// header is the lines before a panel's weights: its biases, its columns' scales, and the
// integers that cancel the byte offset.
const header = 3

// Widest is a multiple of every set's width.
const Widest = 32

// Lanes divides the length of every row that assembly works on.
const Lanes = 8

type rowKernels struct {
	add           func(x, other, y []float32)
	gelu, sigmoid func(x []float32)
	softmax       func(x []float32, scale float32)
	layerNorm     func(x, weight, bias, y []float32, epsilon, share float32)

	// These two may be nil.
	quantise func(x, bytes []float32) // writes up to Lanes words past the bytes
	mix      func(x, y, signs []float32)
}

// Supported lists the sets that this processor can run, fastest first.
func Supported() []*Set { return append(native(), plain) }

func (s *Set) forRow(x []float32) *rowKernels {
	if len(x) == 0 || len(x)%Lanes != 0 {
		return &plain.rowKernels
	}
	return &s.rowKernels
}

// Add sets y to the sum of two rows.
func (s *Set) Add(y, x, other []float32) { s.forRow(x).add(x, other[:len(x)], y[:len(x)]) }

// GELU works in place. Cutting x at a multiple of Lanes changes no result.
func (s *Set) GELU(x []float32) {
	whole := len(x) &^ (Lanes - 1)
	s.forRow(x[:whole]).gelu(x[:whole])
	geluGo(x[whole:])
}

// Sigmoid works in place.
func (s *Set) Sigmoid(x []float32) { s.forRow(x).sigmoid(x) }

// Softmax replaces x by the softmax of x times a positive scale.
func (s *Set) Softmax(x []float32, scale float32) { s.forRow(x).softmax(x, scale) }

// LayerNorm may have y be x.
func (s *Set) LayerNorm(y, x, weight, bias []float32, epsilon float32) {
	n := len(x)
	s.forRow(x).layerNorm(x, weight[:n], bias[:n], y[:n], epsilon, 1/float32(n))
}
