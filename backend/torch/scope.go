//go:build libtorch

package torch

import (
	"slices"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// A tensor is a handle that must be freed. Package libtch is used in place of
// gotch's ts, which is many times slower and ends the process on errors.
type tensor = libtch.Ctensor

// libtorch's numbers for element types.
const (
	int64Type   = 4
	float32Type = 6
	float64Type = 7
	bf16Type    = 15
)

// A scope owns the tensors made through it, and frees them together. After the
// first error its methods do nothing and return nil, so a computation checks once,
// at its end. It is used on its device's thread only.
type scope struct {
	device  device
	likeGPU bool // do more arithmetic where that saves kernel launches or waiting
	owned   []tensor
	err     error
}

// op calls gotch and takes over the result, if there is one.
func (s *scope) op(call func(out *tensor)) tensor {
	if s.err != nil {
		return nil
	}
	var t tensor
	call(&t)
	if err := lastError(); err != nil {
		s.err = err
	}
	if t != nil {
		s.owned = append(s.owned, t)
	}
	return t
}

// keep returns a second handle to t, which outlives the scope.
func (s *scope) keep(t tensor) tensor {
	if s.err != nil {
		return nil
	}
	return libtch.AtShallowClone(t)
}

// release frees the tensors made so far.
func (s *scope) release() {
	free(s.owned...)
	s.owned = s.owned[:0]
}

func free(tensors ...tensor) {
	for _, t := range tensors {
		if t != nil {
			libtch.AtFree(t)
		}
	}
}

func int64s[T int | int32](values []T) []int64 {
	longs := make([]int64, len(values))
	for i, v := range values {
		longs[i] = int64(v)
	}
	return longs
}

// onHost copies data into a tensor in main memory.
func onHost[T float32 | int64](s *scope, data []T, kind int, shape ...int) tensor {
	return s.op(func(out *tensor) {
		size := uint(unsafe.Sizeof(data[0]))
		*out = libtch.AtTensorOfData(unsafe.Pointer(unsafe.SliceData(data)), int64s(shape), uint(len(shape)), size, kind)
	})
}

func (s *scope) toDevice(t tensor) tensor {
	return s.op(func(out *tensor) { libtch.AtgTo(out, t, int32(s.device)) })
}

func (s *scope) floats(data []float32, shape ...int) tensor {
	return s.upload(onHost(s, data, float32Type, shape...))
}

func (s *scope) indices(data []int32) tensor {
	return s.upload(onHost(s, int64s(data), int64Type, len(data)))
}

func (s *scope) zeros(shape ...int) tensor {
	return s.op(func(out *tensor) { libtch.AtgZeros(out, int64s(shape), len(shape), float32Type, int32(s.device)) })
}

// read copies t into Go's memory.
func (s *scope) read(t tensor) (result graph.Tensor) {
	s.op(func(*tensor) {
		dims := make([]int64, libtch.AtDim(t))
		libtch.AtShape(t, unsafe.Pointer(unsafe.SliceData(dims)))
		for _, d := range dims {
			result.Shape = append(result.Shape, int(d))
		}
		result.Data = make([]float32, graph.Size(result.Shape))
		libtch.AtCopyData(t, unsafe.Pointer(unsafe.SliceData(result.Data)), uint(len(result.Data)), 4)
	})
	return result
}

func (s *scope) unary(f func(*tensor, tensor), x tensor) tensor {
	return s.op(func(out *tensor) { f(out, x) })
}

func (s *scope) binary(f func(*tensor, tensor, tensor), x, y tensor) tensor {
	return s.op(func(out *tensor) { f(out, x, y) })
}

func (s *scope) add(x, y tensor) tensor { return s.binary(libtch.AtgAdd, x, y) }

func (s *scope) mul(x, y tensor) tensor { return s.binary(libtch.AtgMul, x, y) }

func (s *scope) withScalar(f func(*tensor, tensor, libtch.Cscalar), x tensor, value float64) tensor {
	scalar := libtch.AtsFloat(value)
	defer libtch.AtsFree(scalar)
	return s.op(func(out *tensor) { f(out, x, scalar) })
}

func (s *scope) selectRows(x, index tensor) tensor {
	return s.op(func(out *tensor) { libtch.AtgIndexSelect(out, x, 0, index) })
}

func (s *scope) reshape(x tensor, shape ...int) tensor {
	return s.op(func(out *tensor) { libtch.AtgReshape(out, x, int64s(shape), len(shape)) })
}

func (s *scope) permute(x tensor, axes ...int) tensor {
	return s.op(func(out *tensor) { libtch.AtgPermute(out, x, int64s(axes), len(axes)) })
}

func (s *scope) join(parts []tensor) tensor {
	return s.op(func(out *tensor) { libtch.AtgCat(out, slices.Clip(parts), len(parts), 0) })
}

func flag(on bool) int32 {
	if on {
		return 1
	}
	return 0
}
