package graph

import "github.com/erc/erc/internal/parallel"

// An Encoding is a way to store the values of a weight. The zero value is [Float32].
type Encoding int

// The encodings.
const (
	Float32 Encoding = iota
	Int8             // for matrices only; [Quantise] defines it
)

// Traits are what a file or a backend needs to know of an encoding.
type Traits struct {
	Name       string
	DType      string // of a value, as safetensors names it
	ValueBytes int
	RowScales  bool // each row also has a float32 scale

	count     func(t Tensor) int // of the values that t holds
	encode    func(float Tensor) Tensor
	decodeRow func(t Tensor, row []float32, i int)
}

var encodings = [...]Traits{
	Float32: {
		Name:       "float32",
		DType:      "F32",
		ValueBytes: 4,
		count:      func(t Tensor) int { return len(t.Data) },
		encode:     func(float Tensor) Tensor { return float },
		decodeRow:  func(t Tensor, row []float32, i int) { copy(row, t.Row(i)) },
	},
	Int8: {
		Name:       "int8",
		DType:      "I8",
		ValueBytes: 1,
		RowScales:  true,
		count:      func(t Tensor) int { return len(t.Int8) },
		encode:     encodeInt8,
		decodeRow:  decodeInt8Row,
	},
}

// Traits looks e up in the table of encodings.
func (e Encoding) Traits() Traits { return encodings[e] }

func (e Encoding) String() string { return encodings[e].Name }

// Encoding says how t is stored.
func (t Tensor) Encoding() Encoding {
	if t.Int8 != nil {
		return Int8
	}
	return Float32
}

// As returns t in an encoding. If t is in that one already, nothing is copied.
func (t Tensor) As(e Encoding) Tensor {
	if t.Encoding() == e {
		return t
	}
	return encodings[e].encode(t.Widen())
}

// rowsPerTask is how many rows a goroutine converts at a time.
const rowsPerTask = 64

// Widen returns t in float32. If t is in float32 already, nothing is copied.
func (t Tensor) Widen() Tensor {
	if t.Encoding() == Float32 {
		return t
	}
	float := Tensor{Shape: t.Shape, Data: make([]float32, Size(t.Shape))}
	parallel.Each(t.Shape[0], rowsPerTask, func(i int) { t.WidenRow(float.Row(i), i) })
	return float
}

// WidenRow sets row to row i of a matrix in any encoding.
func (t Tensor) WidenRow(row []float32, i int) { encodings[t.Encoding()].decodeRow(t, row, i) }

// isWhole reports whether t holds all that its shape and encoding call for.
func (t Tensor) isWhole() bool {
	traits := t.Encoding().Traits()
	if traits.RowScales && (len(t.Shape) != 2 || len(t.Scales) != t.Shape[0]) {
		return false
	}
	return traits.count(t) == Size(t.Shape)
}
