// Package cpu runs programs in Go alone, with no cgo. It is the default backend.
//
// It has assembly for AVX-512 with VNNI, AVX2 and NEON, and plain Go for other processors.
// What else is in a batch never changes a result, in float32 or in int8.
package cpu

import (
	"context"
	"fmt"
	"runtime"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/parallel"
)

// Backend is a [graph.Backend].
type Backend struct {
	Threads int // the most cores that a model uses; 0 means all, up to GOMAXPROCS

	// Tests set these two.
	kernels *kernel.Set // the fastest if nil
	cores   int         // the processor's if 0
}

// Name returns "cpu".
func (Backend) Name() string { return "cpu" }

// Kernels names the code that this processor runs: avx512, avx2, neon or go.
func (b Backend) Kernels() string { return b.set().Name }

func (b Backend) set() *kernel.Set {
	if b.kernels != nil {
		return b.kernels
	}
	return kernel.Supported()[0]
}

// threads returns how many workers to use. That is never more than the cores, since a worker
// without a core of its own would only spin.
func (b Backend) threads() int {
	cores := b.cores
	if cores == 0 {
		cores = parallel.Cores()
	}
	if b.Threads > 0 {
		return min(b.Threads, cores)
	}
	return cores
}

// Load plans each entry of p, packs the weights into the kernels' layout and returns a runner.
func (b Backend) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	if err := p.CheckOps(); err != nil {
		return nil, fmt.Errorf("cpu: %w", err)
	}
	r := &runner{program: p, arena: new(arena), idle: make(chan *machine, 1)}
	runtime.AddCleanup(r, (*arena).free, r.arena) // in case the runner is never closed
	plans, err := compile(ctx, b.set(), r.arena, p, w)
	if err != nil {
		r.arena.free()
		return nil, err
	}
	r.idle <- &machine{Set: b.set(), plans: plans, pool: newPool(b.threads()), buffers: map[int][]float32{}}
	return r, nil
}

// Calls take turns, and each uses all the runner's cores and its one set of buffers.
type runner struct {
	program *graph.Program
	arena   *arena
	idle    chan *machine // holds the machine between calls, and nil once closed
}

func (r *runner) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	rows, err := r.program.Rows(entry, in)
	if err != nil {
		return nil, err
	}
	select {
	case m := <-r.idle:
		defer func() { r.idle <- m }()
		if m == nil {
			return nil, graph.ErrClosed
		}
		return m.run(ctx, m.plans[entry], in, rows)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *runner) Close() error {
	<-r.idle
	r.arena.free()
	r.idle <- nil
	return nil
}
