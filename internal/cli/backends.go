package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/pretrained"
)

// An engine is a native backend.
type engine struct {
	library string
	version func() (string, error)
	backend func(device string, threads int) graph.Backend
}

// These are replaced in a build that has them.
var (
	libtorch    = without("libtorch", "this erc was built without libtorch: run `make build` in erc's source folder, which installs it, and use bin/erc")
	onnxRuntime = without("ONNX Runtime", "this erc was built without cgo: run `make build` in erc's source folder, and use bin/erc")
)

func without(library, fix string) engine {
	a := absent{errors.New(fix)}
	return engine{library, func() (string, error) { return "", a.err }, func(string, int) graph.Backend { return a }}
}

// absent is a backend that fails when a model needs it, which the n-gram models do not.
type absent struct{ err error }

func (absent) Name() string { return "absent" }

func (a absent) Load(context.Context, *graph.Program, graph.Weights) (graph.Runner, error) {
	return nil, a.err
}

func (a absent) Train(context.Context, *graph.Program, graph.Weights) (graph.Trainer, error) {
	return nil, a.err
}

// engineFlags choose what runs a model.
type engineFlags struct {
	backend, device string
	threads         int
}

func (e *engineFlags) add(f *pflag.FlagSet, usual string) {
	f.StringVar(&e.backend, "backend", usual, "the engine: cpu, onnx or torch, which alone trains")
	f.StringVar(&e.device, "device", "cpu", "cpu, cuda or cuda:N")
	f.IntVar(&e.threads, "threads", 0, "threads on the CPU (default all cores)")
}

func (e engineFlags) open() (graph.Backend, error) {
	switch {
	case e.threads < 0 || e.threads > 1024:
		return nil, usagef("--threads must be from 1 to 1024")
	case e.backend == "torch":
		return libtorch.backend(e.device, e.threads), nil
	case e.backend == "onnx":
		return onnxRuntime.backend(e.device, e.threads), nil
	case e.backend != "cpu":
		return nil, usagef("unknown backend %q: use cpu, onnx or torch", e.backend)
	case e.device != "cpu":
		return nil, usagef("--device %s needs --backend torch or onnx", e.device)
	}
	return cpu.Backend{Threads: e.threads}, nil
}

func (e engineFlags) trainer() (graph.TrainingBackend, error) {
	b, err := e.open()
	if e.backend != "torch" || err != nil {
		return nil, cmp.Or(err, usagef("only --backend torch trains"))
	}
	return b.(graph.TrainingBackend), nil
}

// modelFlags choose a trained model.
type modelFlags struct {
	dir string
	engineFlags
}

const modelUsage = "the model's `folder`, from erc train or erc export (default the embedded model)"

func (m *modelFlags) add(f *pflag.FlagSet) {
	f.StringVar(&m.dir, "model", "", modelUsage)
	m.engineFlags.add(f, "cpu")
}

func (m modelFlags) open(ctx context.Context, options ...erc.Option) (*erc.Model, error) {
	backend, err := m.engineFlags.open()
	if err != nil {
		return nil, err
	}
	if options = append(options, erc.WithBackend(backend)); m.dir == "" {
		return pretrained.Open(ctx, options...)
	}
	return erc.Open(ctx, m.dir, options...)
}
