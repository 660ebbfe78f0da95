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

// A product sets one panel's columns of y to x times the panel, plus its biases.
//
// A step multiplies one word of a row of x by one line of the panel. In int8 a word holds
// four values, the number of steps is even, and each row of x ends with its scale.
// Strides are in bytes. While it works, a kernel prefetches what follows the panel,
// aheadStep bytes further at each step.
type product func(rows int, x []float32, xStride int, panel []float32, steps int, y []float32, yStride, aheadStep int)

// A panel starts with a header of three lines, each with a word for each column.
const (
	biasLine   = iota
	scaleLine  // in int8 only
	offsetLine // in int8 only: the integer that cancels the set's byteOffset
	header     // the number of those lines
)

// Widest is a multiple of every set's width.
const Widest = 32

// Lanes divides the length of every row that assembly works on.
const Lanes = 8

type rowKernels struct {
	add           func(x, other, y []float32)
	gelu, sigmoid func(x []float32)
	softmax       func(x []float32, scale float32)
	layerNorm     func(x, weight, bias, y []float32, epsilon, perValue float32) // perValue is 1/len(x)

	// These two may be nil.
	quantise func(x, bytes []float32) // writes up to Lanes words past the bytes
	mix      func(x, y, signs []float32)
}

// Supported lists the sets that this processor can run, fastest first.
func Supported() []*Set { return append(native(), plain) }

// forRow returns the assembly if it can take a row of this length, and otherwise plain Go.
func (s *Set) forRow(x []float32) *rowKernels {
	if len(x) == 0 || len(x)%Lanes != 0 {
		return &plain.rowKernels
	}
	return &s.rowKernels
}

// Add sets y to the sum of two rows.
func (s *Set) Add(y, x, other []float32) { s.forRow(x).add(x, other[:len(x)], y[:len(x)]) }

// GELU applies the GELU activation to x in place. Splitting x into several calls at multiples of
// Lanes gives the same result.
func (s *Set) GELU(x []float32) {
	whole := len(x) &^ (Lanes - 1)
	s.forRow(x[:whole]).gelu(x[:whole])
	geluGo(x[whole:])
}

// Sigmoid applies the logistic function to x in place.
func (s *Set) Sigmoid(x []float32) { s.forRow(x).sigmoid(x) }

// Softmax replaces x by the softmax of x times a positive scale.
func (s *Set) Softmax(x []float32, scale float32) { s.forRow(x).softmax(x, scale) }

// LayerNorm sets y to x normalised to mean 0 and variance 1, times weight, plus bias. y may be x
// itself.
func (s *Set) LayerNorm(y, x, weight, bias []float32, epsilon float32) {
	n := len(x)
	s.forRow(x).layerNorm(x, weight[:n], bias[:n], y[:n], epsilon, 1/float32(n))
}
