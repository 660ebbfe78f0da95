package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"unsafe"

	"github.com/x448/float16"
)

// An entry says where a tensor lies.
type entry struct {
	file    string
	dtype   string // as safetensors names it
	shape   []int
	strides []int // nil for row-major order
	data    *io.SectionReader
}

// valueBytes is the size of one value of each dtype.
var valueBytes = map[string]int{
	"F64": 8, "F32": 4, "F16": 2, "BF16": 2,
	"I64": 8, "I32": 4, "I8": 1, "U8": 1, "BOOL": 1,
}

// toFloat32 converts one value of each floating-point dtype other than F32.
var toFloat32 = map[string]func(value []byte) float32{
	"F64": func(value []byte) float32 {
		return float32(math.Float64frombits(binary.LittleEndian.Uint64(value)))
	},
	"F16": func(value []byte) float32 {
		return float16.Frombits(binary.LittleEndian.Uint16(value)).Float32()
	},
	"BF16": func(value []byte) float32 { // the upper half of a float32
		return math.Float32frombits(uint32(binary.LittleEndian.Uint16(value)) << 16)
	},
}

func (e entry) isFloat() bool { return e.dtype == "F32" || toFloat32[e.dtype] != nil }

// readInto fills raw from the start of the tensor's data. It is safe for concurrent use.
func (e entry) readInto(raw []byte) error {
	_, err := io.ReadFull(io.NewSectionReader(e.data, 0, e.data.Size()), raw)
	return err
}

// readFloats returns the values in row-major order.
func (e entry) readFloats() ([]float32, error) {
	count, span, err := e.extent()
	if err != nil {
		return nil, err
	}
	values, err := e.readSpan(span)
	if err != nil {
		return nil, err
	}
	if e.strides == nil || count == 0 {
		return values[:count], nil
	}
	return gather(make([]float32, 0, count), values, e.shape, e.strides), nil
}

// extent returns how many values the tensor has, and how many must be read to reach them
// all. The second is larger for a view that skips values.
func (e entry) extent() (count, span int, err error) {
	// Counting in floats keeps a forged shape from overflowing.
	values, reach := 1.0, 1.0
	for axis, size := range e.shape {
		stride := 0
		if e.strides != nil {
			stride = e.strides[axis]
		}
		if size < 0 || stride < 0 {
			return 0, 0, errors.New("a negative size")
		}
		values *= float64(size)
		reach += float64(size-1) * float64(stride)
	}
	reach = max(reach, values)
	if math.IsNaN(reach) || reach*float64(valueBytes[e.dtype]) > float64(e.data.Size()) {
		return 0, 0, fmt.Errorf("too few bytes for shape %v", e.shape)
	}
	return int(values), int(reach), nil
}

// readSpan reads the first n values of the data, as float32.
func (e entry) readSpan(n int) ([]float32, error) {
	values := make([]float32, n)
	if e.dtype == "F32" {
		return values, e.readInto(Bytes(values))
	}
	size, convert := valueBytes[e.dtype], toFloat32[e.dtype]
	raw := make([]byte, n*size)
	if err := e.readInto(raw); err != nil {
		return nil, err
	}
	for i := range values {
		values[i] = convert(raw[i*size:])
	}
	return values, nil
}

// gather appends a strided view to out, in row-major order.
func gather(out, values []float32, shape, strides []int) []float32 {
	switch {
	case len(shape) == 0:
		return append(out, values[0])
	case len(shape) == 1 && strides[0] == 1:
		return append(out, values[:shape[0]]...)
	}
	for i := range shape[0] {
		out = gather(out, values[i*strides[0]:], shape[1:], strides[1:])
	}
	return out
}

// Bytes views numbers as bytes. The files are little-endian, as are all processors
// that a backend runs on.
func Bytes[T float32 | int8 | int64](values []T) []byte {
	first := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return unsafe.Slice(first, len(values)*int(unsafe.Sizeof(T(0))))
}

func finite(values []float32) bool {
	const exponent = 0x7f800000 // all ones in an infinity or a NaN
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}
