//go:build libtorch

package torch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

// Backend is a [graph.TrainingBackend]. The zero value uses the CPU. A device that cannot be
// used is an error, and never a reason to use another.
type Backend struct {
	Device  string // "cpu", "cuda" or "cuda:N"
	Threads int    // for work on the CPU; 0 means GOMAXPROCS
	// Precision, if empty, is BF16 on a GPU that has that, and otherwise Float32.
	Precision Precision
}

// Name returns "torch".
func (Backend) Name() string { return "torch" }

// Load copies the weights to the device.
func (b Backend) Load(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Runner, error) {
	r, err := b.load(ctx, p, w, false)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Train takes four times the memory of Load, and more for each batch.
func (b Backend) Train(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Trainer, error) {
	r, err := b.load(ctx, p, w, true)
	if err != nil {
		return nil, err
	}
	return trainer{r}, nil
}

func (b Backend) load(ctx context.Context, p *graph.Program, w graph.Weights, training bool) (*runner, error) {
	d, err := graph.ParseDevice(b.Device)
	if err := cmp.Or(err, p.CheckOps()); err != nil {
		return nil, fmt.Errorf("torch: %w", err)
	}
	r := &runner{program: p, device: device(d), threads: b.Threads, params: map[string]*param{}, losses: map[string]tensor{}}
	if r.threads <= 0 {
		r.threads = runtime.GOMAXPROCS(0)
	}
	if r.precision, err = r.device.precision(b.Precision); err == nil {
		err = r.do(ctx, func(s *scope) error { s.zeros(1); return nil })
	}
	if err != nil {
		return nil, fmt.Errorf("torch: cannot use device %q: %w", cmp.Or(b.Device, "cpu"), err)
	}
	narrow, roles := narrowed(p), p.Roles()
	for _, declared := range p.Params {
		needs := needs{training: training, narrow: r.precision == BF16 && narrow[declared.Name]}
		needs.wide = training || !needs.narrow || roles[declared.Name] != graph.LinearWeight
		if err := r.add(ctx, declared, w, needs); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

const slots = graph.SecondMoment + 1

type param struct {
	graph.Param
	slot   [slots]tensor // only the weight, outside training
	narrow tensor        // a copy of the weight in bf16, if a layer uses that
}

// needs are the forms in which a parameter is kept.
type needs struct{ wide, narrow, training bool }

// A runner's tensors are touched on its device's thread alone, so they need no lock.
type runner struct {
	program   *graph.Program
	device    device
	threads   int
	precision Precision
	params    map[string]*param // nil once closed
	losses    map[string]tensor // a trainer's running sums
}

func (r *runner) add(ctx context.Context, declared graph.Param, w graph.Weights, needs needs) error {
	t, err := declared.Read(w)
	if err != nil {
		return err
	}
	return r.do(ctx, func(s *scope) error {
		p := &param{Param: declared}
		r.params[p.Name] = p
		weight := s.toDevice(onHost(s, t.Data, float32Type, t.Shape...))
		if needs.narrow {
			p.narrow = s.keep(s.cast(weight, bf16Type))
		}
		if !needs.wide {
			weight = p.narrow
		}
		if p.slot[graph.Weight] = s.keep(weight); needs.training {
			for slot := graph.Gradient; slot < slots; slot++ {
				p.slot[slot] = s.keep(s.zeros(t.Shape...))
			}
			s.attachGradient(p.slot[graph.Weight], p.slot[graph.Gradient])
		}
		return nil
	})
}

// do runs job on the device's thread, with gradients off.
func (r *runner) do(ctx context.Context, job func(*scope) error) error {
	return r.device.do(ctx, func(s *scope) error {
		if r.params == nil {
			return graph.ErrClosed
		}
		s.op(func(*tensor) { setThreads(r.threads) })
		if s.gpuWays = r.device.isGPU() || rehearsing; s.gpuWays {
			s.chooseKernels(r.precision)
		}
		libtch.AtGradSetEnabled(0)
		return job(s)
	})
}

// rehearsing lets tests take the GPU's ways on a CPU.
var rehearsing bool

// BatchTokens implements [graph.BatchSizer].
func (r *runner) BatchTokens() int {
	if r.device.isGPU() {
		return graph.GPUBatchTokens
	}
	return 0
}

func (r *runner) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	e, err := r.program.Check(entry, in)
	if err != nil {
		return nil, err
	}
	results := map[string]graph.Tensor{}
	err = r.do(ctx, func(s *scope) error {
		p := pass{scope: s, entry: e, in: in, params: r.params}
		for name, t := range p.forward(ctx) {
			results[name] = s.read(t)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (r *runner) Close() error {
	return r.device.do(context.Background(), func(*scope) error {
		for _, p := range r.params {
			free(append(p.slot[:], p.narrow)...)
		}
		r.params = nil
		r.dropLosses()
		trimMemory()
		return nil
	})
}

func (r *runner) dropLosses() {
	for _, sum := range r.losses {
		free(sum)
	}
	clear(r.losses)
}
