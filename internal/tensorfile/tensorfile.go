// Package tensorfile reads weights from safetensors and PyTorch files, one tensor at
// a time, and writes safetensors.
package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/erc/erc/backend/graph"
)

// A Set is the tensors of one or more open files. It implements [graph.Weights].
type Set struct {
	entries map[string]entry
	files   []fs.File
}

// Open reads the headers of the named files. A name that ends in .bin is PyTorch's.
func Open(files fs.FS, names ...string) (*Set, error) {
	s := &Set{entries: map[string]entry{}}
	for _, name := range names {
		if err := s.add(files, name); err != nil {
			_ = s.Close() // the files were only read
			return nil, err
		}
	}
	return s, nil
}

// add opens a file and adds its tensors to the set, without reading their values. The file stays
// open until [Set.Close], even after an error.
func (s *Set) add(files fs.FS, name string) error {
	f, err := files.Open(name)
	if err != nil {
		return err
	}
	s.files = append(s.files, f)
	whole, err := randomAccess(f)
	if err != nil {
		return err
	}
	index := indexSafetensors
	if strings.HasSuffix(name, ".bin") {
		index = indexPyTorch
	}
	entries, err := index(whole)
	if err != nil {
		if isLFSPointer(whole) {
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

func isLFSPointer(file io.ReaderAt) bool {
	head := make([]byte, 64)
	n, _ := file.ReadAt(head, 0) // a shorter file is an error, and can still be a pointer
	return bytes.Contains(head[:n], []byte("git-lfs"))
}

func damaged(file string, cause error) error {
	return fmt.Errorf("%s is damaged or holds no weights (%w): delete it and get it again", file, cause)
}

// randomAccess returns a reader for any offset of f. It reads the file into memory only if f is not
// an [io.ReaderAt].
func randomAccess(f fs.File) (*io.SectionReader, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if at, ok := f.(io.ReaderAt); ok {
		return io.NewSectionReader(at, 0, info.Size()), nil
	}
	data, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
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

// Encoding returns the encoding in which [Set.Tensor] gives a tensor: int8 if a [Plan] stored it
// so, and otherwise float32.
func (s *Set) Encoding(name string) graph.Encoding {
	hasScales := s.entries[name+scaleSuffix].dtype == scaleDType
	if hasScales && s.entries[name].dtype == graph.Int8.Traits().DType {
		return graph.Int8
	}
	return graph.Float32
}

// Tensor reads a tensor in its [Set.Encoding]. It is an error for a value not to be finite.
func (s *Set) Tensor(name string) (graph.Tensor, error) {
	e, ok := s.entries[name]
	if !ok {
		return graph.Tensor{}, fmt.Errorf("%w %s", graph.ErrNoWeight, name)
	}
	if s.Encoding(name) == graph.Int8 {
		return s.int8Tensor(name, e)
	}
	if !e.isFloat() {
		return graph.Tensor{}, fmt.Errorf("%s: %s has type %s: use a checkpoint in float32, float16 or bfloat16", e.file, name, e.dtype)
	}
	data, err := e.readFloats()
	if err != nil {
		return graph.Tensor{}, damaged(e.file, fmt.Errorf("%s: %w", name, err))
	}
	if !finite(data) {
		return graph.Tensor{}, damaged(e.file, fmt.Errorf("%s: %w", name, graph.ErrNotFinite))
	}
	return graph.Tensor{Shape: e.shape, Data: data}, nil
}

// Fresh implements [graph.FreshWeights]: each call of [Set.Tensor] returns newly allocated values.
func (s *Set) Fresh() {}

func (s *Set) int8Tensor(name string, e entry) (graph.Tensor, error) {
	scales, err := s.Tensor(name + scaleSuffix)
	if err != nil {
		return graph.Tensor{}, err
	}
	values := make([]int8, e.data.Size())
	if err := e.readInto(Bytes(values)); err != nil {
		return graph.Tensor{}, err
	}
	return graph.Tensor{Shape: e.shape, Int8: values, Scales: scales.Data}, nil
}

// Close closes every file, even after an error.
func (s *Set) Close() error {
	var failures []error
	for _, f := range s.files {
		failures = append(failures, f.Close())
	}
	s.files = nil
	return errors.Join(failures...)
}
