//go:build libtorch

package torch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/parallel"
)

// Backend is a [graph.TrainingBackend]. The zero value uses the CPU. A device that cannot be
// used is an error, and never a reason to use another.
type Backend struct {
	Device  string // "cpu", "cuda" or "cuda:N"
	Threads int    // for work on the CPU; 0 means all cores, up to GOMAXPROCS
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
	return trainer{runner: r}, nil
}

func (b Backend) load(ctx context.Context, p *graph.Program, w graph.Weights, training bool) (*runner, error) {
	d, err := graph.ParseDevice(b.Device)
	if err != nil {
		return nil, fmt.Errorf("torch: %w", err)
	}
	if err := p.CheckOps(); err != nil {
		return nil, fmt.Errorf("torch: %w", err)
	}
	r := &runner{
		program: p,
		device:  device(d),
		threads: parallel.NativeThreads(b.Threads),
		params:  map[string]*param{},
		losses:  map[string]tensor{},
	}
	if err := r.start(ctx, b.Precision); err != nil {
		return nil, fmt.Errorf("torch: cannot use device %q: %w", cmp.Or(b.Device, "cpu"), err)
	}
	inBF16 := readInBF16(p)
	roles := p.Roles()
	for _, declared := range p.Params {
		f := forms{training: training, bf16: r.precision == BF16 && inBF16[declared.Name]}
		f.float32 = training || !f.bf16 || roles[declared.Name] != graph.LinearWeight
		if err := r.addParam(ctx, declared, w, f); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// start settles the precision, and checks that the device can compute.
func (r *runner) start(ctx context.Context, asked Precision) error {
	precision, err := r.device.precision(asked)
	if err != nil {
		return err
	}
	r.precision = precision
	return r.do(ctx, runAKernel)
}

const slots = graph.SecondMoment + 1

type param struct {
	graph.Param
	slot [slots]tensor // only the weight, outside training
	bf16 tensor        // a copy of the weight in bf16, if a layer uses that
}

// forms says in which ways a parameter is kept.
type forms struct {
	float32, bf16 bool
	training      bool // with a gradient and the optimiser's moments
}

// A runner's tensors are touched on its device's thread alone, so they need no lock.
type runner struct {
	program   *graph.Program
	device    device
	threads   int
	precision Precision
	params    map[string]*param // nil once closed
	losses    map[string]tensor // a trainer's running sums
}

func (r *runner) addParam(ctx context.Context, declared graph.Param, w graph.Weights, f forms) error {
	t, err := declared.Read(w)
	if err != nil {
		return err
	}
	return r.do(ctx, func(s *scope) error {
		p := &param{Param: declared}
		r.params[p.Name] = p
		weight := s.toDevice(onHost(s, t.Data, float32Type, t.Shape...))
		if f.bf16 {
			p.bf16 = s.keep(s.cast(weight, bf16Type))
		}
		if !f.float32 {
			weight = p.bf16
		}
		p.slot[graph.Weight] = s.keep(weight)
		if f.training {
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
		s.likeGPU = r.device.isGPU() || imitatingGPU
		if s.likeGPU {
			s.chooseKernels(r.precision)
		}
		libtch.AtGradSetEnabled(0)
		return job(s)
	})
}

// imitatingGPU lets tests run on a CPU the code that is meant for a GPU.
var imitatingGPU bool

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
			free(p.slot[:]...)
			free(p.bf16)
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
