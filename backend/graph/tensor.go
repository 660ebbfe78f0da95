package graph

import "slices"

// A Tensor holds float32 values in row-major order. A matrix of weights may be in another
// [Encoding], and then has other fields in place of Data.
type Tensor struct {
	Shape []int
	Data  []float32

	// The values, and a scale for each row, of a matrix in [Int8].
	Int8   []int8
	Scales []float32
}

// Matrix wraps data, without copying it, as rows of cols values.
func Matrix(data []float32, cols int) Tensor {
	return Tensor{Shape: []int{len(data) / cols, cols}, Data: data}
}

// Row returns a view of row i of a float32 matrix.
func (t Tensor) Row(i int) []float32 {
	cols := t.Shape[1]
	return t.Data[i*cols : (i+1)*cols : (i+1)*cols]
}

// Slice returns a view of the rows from start up to end, in any encoding. The rows of a
// vector are its values.
func (t Tensor) Slice(start, end int) Tensor {
	part := Tensor{
		Shape:  slices.Clone(t.Shape),
		Data:   sliceRows(t.Data, t.Shape[0], start, end),
		Int8:   sliceRows(t.Int8, t.Shape[0], start, end),
		Scales: sliceRows(t.Scales, t.Shape[0], start, end),
	}
	part.Shape[0] = end - start
	return part
}

func sliceRows[T any](values []T, rows, start, end int) []T {
	if len(values) == 0 {
		return values
	}
	rowLength := len(values) / rows
	return values[start*rowLength : end*rowLength]
}

// Clone returns a copy that shares no memory with t.
func (t Tensor) Clone() Tensor {
	return Tensor{
		Shape:  slices.Clone(t.Shape),
		Data:   slices.Clone(t.Data),
		Int8:   slices.Clone(t.Int8),
		Scales: slices.Clone(t.Scales),
	}
}

// Size returns the number of values in a tensor of the given shape.
func Size(shape []int) int {
	n := 1
	for _, d := range shape {
		n *= d
	}
	return n
}
