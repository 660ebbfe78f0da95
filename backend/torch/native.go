//go:build libtorch

package torch

// #cgo CXXFLAGS: -std=c++17
// #cgo LDFLAGS: -ltorch_cpu -lc10
// // No symbol comes from libtorch.so itself, but it is what loads CUDA.
// #cgo linux LDFLAGS: -Wl,--no-as-needed -ltorch -Wl,--as-needed
// #include <stdlib.h>
// #include "native.h"
// extern int at_get_num_threads(void);
// extern void at_set_num_threads(int);
// extern void at_manual_seed(int64_t);
import "C"

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// Version returns the version of libtorch that the package was compiled against.
func Version() string { return C.GoString(C.erc_version()) }

// takeError frees a message from C++, which may be nil, and returns it as an error.
func takeError(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(message))
	return nativeError(C.GoString(message))
}

// outOfMemorySigns are how libtorch and the libraries under it say that memory ran out.
var outOfMemorySigns = []string{
	"out of memory",         // CUDA
	"can't allocate memory", // libtorch on a CPU
	"bad_alloc",             // C++
	"_ALLOC_FAILED",         // cuBLAS, and cuDNN 8
	"_ALLOCATION_FAILED",    // cuDNN 9
}

// nativeError keeps the first line of a message. The rest is a stack trace.
func nativeError(message string) error {
	line, _, _ := strings.Cut(message, "\n")
	for _, sign := range outOfMemorySigns {
		if strings.Contains(line, sign) {
			return fmt.Errorf("%w (libtorch: %s)", graph.ErrOutOfMemory, line)
		}
	}
	return fmt.Errorf("libtorch: %s", line)
}

// lastError returns and clears this thread's error from gotch.
func lastError() error { return takeError((*C.char)(unsafe.Pointer(libtch.GetAndResetLastErr()))) }

// setThreads and setSeed call C functions of gotch that it has no Go wrapper for.
func setThreads(n int) {
	if int(C.at_get_num_threads()) != n {
		C.at_set_num_threads(C.int(n))
	}
}

func setSeed(seed uint64) { C.at_manual_seed(C.int64_t(seed)) }

func prepareThread() {
	C.erc_pool_memory()
	C.erc_silence()
}

func trimMemory() { C.erc_trim_memory() }

// stopFlag returns a flag in C's memory that is raised when ctx ends, so that a
// backward pass, which is one long call, can give up.
func stopFlag(ctx context.Context) (flag *int32, free func()) {
	flag = (*int32)(C.calloc(1, 4))
	raised := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		atomic.StoreInt32(flag, 1)
		close(raised)
	})
	return flag, func() {
		if !disarm() {
			<-raised
		}
		C.free(unsafe.Pointer(flag))
	}
}

// native is like op, but calls a function of native.h.
func (s *scope) native(call func(out *unsafe.Pointer) *C.char) tensor {
	return s.op(func(out *tensor) { s.err = takeError(call((*unsafe.Pointer)(out))) })
}

func handles(list []tensor) *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.SliceData(list)) }

func (s *scope) linear(x tensor, weight, bias *param, stop *int32) tensor {
	layer := C.erc_layer{weight: unsafe.Pointer(weight.slot[graph.Weight]), bf16_weight: unsafe.Pointer(weight.bf16)}
	if bias != nil {
		layer.bias = unsafe.Pointer(bias.slot[graph.Weight])
		layer.bf16_bias = unsafe.Pointer(bias.bf16)
	}
	return s.native(func(out *unsafe.Pointer) *C.char {
		return C.erc_linear(out, unsafe.Pointer(x), layer, (*C.int32_t)(stop))
	})
}

// upload is toDevice for a small tensor, and does not wait.
func (s *scope) upload(t tensor) tensor {
	if !s.device.isGPU() {
		return t
	}
	return s.native(func(out *unsafe.Pointer) *C.char { return C.erc_upload(out, unsafe.Pointer(t), C.int(s.device)) })
}

func (s *scope) copyAll(to, from []tensor) {
	s.native(func(*unsafe.Pointer) *C.char { return C.erc_copy_all(handles(to), handles(from), C.int(len(to))) })
}

func (s *scope) chooseKernels(p Precision) {
	s.native(func(*unsafe.Pointer) *C.char { return C.erc_choose_kernels(C.int(flag(p != Float32))) })
}

func (s *scope) gelu(x tensor) tensor {
	return s.native(func(out *unsafe.Pointer) *C.char { return C.erc_gelu(out, unsafe.Pointer(x)) })
}

func (s *scope) dropout(x tensor, chance float64) tensor {
	return s.native(func(out *unsafe.Pointer) *C.char { return C.erc_dropout(out, unsafe.Pointer(x), C.double(chance)) })
}

// attendEach is attention with no padding. byDistance, which may be nil, is added to the scores.
func (s *scope) attendEach(n graph.Node, q, k, v, byDistance tensor, queries, keys graph.Segments, dropout float64) tensor {
	settings := C.erc_attention{
		count: C.int(queries.Count()), heads: C.int(n.Heads), causal: C.int(flag(n.Causal)), dropout: C.double(dropout),
	}
	return s.native(func(out *unsafe.Pointer) *C.char {
		return C.erc_attend_each(out, unsafe.Pointer(q), unsafe.Pointer(k), unsafe.Pointer(v), unsafe.Pointer(byDistance),
			(*C.int32_t)(&queries[0]), (*C.int32_t)(&keys[0]), settings)
	})
}

// maxInto returns into, with each row that index names replaced by the maxima of
// the rows of x that name it.
func (s *scope) maxInto(into, index, x tensor) tensor {
	return s.native(func(out *unsafe.Pointer) *C.char {
		return C.erc_max_into(out, unsafe.Pointer(into), unsafe.Pointer(index), unsafe.Pointer(x))
	})
}

func (s *scope) attachGradient(weight, gradient tensor) {
	s.native(func(*unsafe.Pointer) *C.char {
		return C.erc_attach_gradient(unsafe.Pointer(weight), unsafe.Pointer(gradient))
	})
}

func (s *scope) clipDivisor(gradients []tensor, limit float64) tensor {
	return s.native(func(out *unsafe.Pointer) *C.char {
		return C.erc_clip_divisor(out, handles(gradients), C.int(len(gradients)), C.double(limit), C.int(flag(s.likeGPU)))
	})
}

// adamW updates one group, whose tensors are listed by slot.
func (s *scope) adamW(by [slots][]tensor, divisor tensor, u graph.AdamW, g graph.Group) {
	settings := C.erc_adamw_settings{
		step: C.double(u.Step), rate: C.double(g.Rate), decay: C.double(g.Decay),
		beta1: C.double(u.Beta1), beta2: C.double(u.Beta2), epsilon: C.double(u.Epsilon),
	}
	weights, gradients := handles(by[graph.Weight]), handles(by[graph.Gradient])
	first, second := handles(by[graph.FirstMoment]), handles(by[graph.SecondMoment])
	s.native(func(*unsafe.Pointer) *C.char {
		return C.erc_adamw(weights, gradients, first, second, C.int(len(g.Params)), unsafe.Pointer(divisor), settings)
	})
}
