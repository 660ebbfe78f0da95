// Package tensorfile reads weights from safetensors and PyTorch files, one tensor at
// a time, and writes safetensors.
package tensorfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/x448/float16"

	"github.com/erc/erc/backend/graph"
)

// A Set is the tensors of one or more open files. It implements [graph.Weights].
type Set struct {
	entries map[string]entry
	files   []fs.File
}

// An entry says where a tensor lies.
type entry struct {
	file    string
	kind    string // as safetensors names it
	shape   []int
	strides []int // nil for row-major order
	data    *io.SectionReader
}

// widths has the bytes of each element type that can be read as float32.
var widths = map[string]int{"F64": 8, "F32": 4, "F16": 2, "BF16": 2}

// Open reads the headers of the named files. A name that ends in .bin is PyTorch's.
func Open(files fs.FS, names ...string) (*Set, error) {
	s := &Set{entries: map[string]entry{}}
	for _, name := range names {
		if err := s.add(files, name); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *Set) add(files fs.FS, name string) error {
	f, err := files.Open(name)
	if err != nil {
		return err
	}
	s.files = append(s.files, f)
	whole, err := section(f)
	if err != nil {
		return err
	}
	index := indexSafetensors
	if strings.HasSuffix(name, ".bin") {
		index = indexPyTorch
	}
	entries, err := index(whole)
	if err != nil {
		if head, _ := io.ReadAll(io.NewSectionReader(whole, 0, 64)); bytes.Contains(head, []byte("git-lfs")) {
			return fmt.Errorf("%s is a Git LFS pointer, not the weights: run `git lfs pull`", name)
		}
		return damaged(name, err)
	}
	for key, e := range entries {
		e.file = name
		s.entries[key] = e
	}
	return nil
}

func damaged(file string, cause error) error {
	return fmt.Errorf("%s is damaged or holds no weights (%w): delete it and get it again", file, cause)
}

func section(f fs.File) (*io.SectionReader, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if at, ok := f.(io.ReaderAt); ok {
		return io.NewSectionReader(at, 0, info.Size()), nil
	}
	data, err := io.ReadAll(f)
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// within returns size bytes of r from offset, if r has them.
func within(r *io.SectionReader, offset, size int64) (*io.SectionReader, error) {
	if offset < 0 || size < 0 || size > r.Size()-offset {
		return nil, errors.New("it is cut short")
	}
	return io.NewSectionReader(r, offset, size), nil
}

// Names lists the tensors in sorted order.
func (s *Set) Names() []string { return slices.Sorted(maps.Keys(s.entries)) }

// IsInt8 reports whether a [Plan] stored a matrix in int8.
func (s *Set) IsInt8(name string) bool {
	return s.entries[name].kind == "I8" && s.entries[name+scaleSuffix].kind == "F32"
}

// Tensor reads a tensor as float32, unless it [Set.IsInt8]. It is an
// error for a value not to be finite.
func (s *Set) Tensor(name string) (graph.Tensor, error) {
	e, ok := s.entries[name]
	if !ok {
		return graph.Tensor{}, fmt.Errorf("%w %s", graph.ErrNoWeight, name)
	}
	if s.IsInt8(name) {
		scales, err := s.Tensor(name + scaleSuffix)
		t := graph.Tensor{Shape: e.shape, Int8: make([]int8, e.data.Size()), Scales: scales.Data}
		if err == nil {
			_, err = io.ReadFull(io.NewSectionReader(e.data, 0, e.data.Size()), Bytes(t.Int8))
		}
		return t, err
	}
	if widths[e.kind] == 0 {
		return graph.Tensor{}, fmt.Errorf("%s: %s has type %s: use a checkpoint in float32, float16 or bfloat16", e.file, name, e.kind)
	}
	data, err := e.read()
	if err == nil && !finite(data) {
		err = graph.ErrNotFinite
	}
	if err != nil {
		return graph.Tensor{}, damaged(e.file, fmt.Errorf("%s: %w", name, err))
	}
	return graph.Tensor{Shape: e.shape, Data: data}, nil
}

func (e entry) read() ([]float32, error) {
	width := widths[e.kind]
	// Counting in floats keeps a forged shape from overflowing.
	count, span := 1.0, 1.0
	for axis, size := range e.shape {
		if size < 0 || e.strides != nil && e.strides[axis] < 0 {
			return nil, errors.New("a negative size")
		}
		if count *= float64(size); e.strides != nil {
			span += float64(size-1) * float64(e.strides[axis])
		}
	}
	if span = max(span, count); !(span*float64(width) <= float64(e.data.Size())) {
		return nil, fmt.Errorf("too few bytes for shape %v", e.shape)
	}
	values := make([]float32, int(span))
	raw := Bytes(values)
	if width != 4 {
		raw = make([]byte, len(values)*width)
	}
	if _, err := io.ReadFull(io.NewSectionReader(e.data, 0, e.data.Size()), raw); err != nil {
		return nil, err
	}
	widen(values, raw, e.kind)
	if e.strides != nil && count > 0 {
		return gather(make([]float32, 0, int(count)), values, e.shape, e.strides), nil
	}
	return values[:int(count)], nil
}

func widen(values []float32, raw []byte, kind string) {
	le := binary.LittleEndian
	switch kind {
	case "F64":
		for i := range values {
			values[i] = float32(math.Float64frombits(le.Uint64(raw[8*i:])))
		}
	case "F16":
		for i := range values {
			values[i] = float16.Frombits(le.Uint16(raw[2*i:])).Float32()
		}
	case "BF16":
		for i := range values {
			values[i] = math.Float32frombits(uint32(le.Uint16(raw[2*i:])) << 16)
		}
	}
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
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), int(unsafe.Sizeof(T(0)))*len(values))
}

func finite(values []float32) bool {
	const exponent = 0x7f800000
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}

// Close closes the files.
func (s *Set) Close() (err error) {
	for _, f := range s.files {
		err = errors.Join(err, f.Close())
	}
	s.files = nil
	return err
}
