package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
	backend func(engineFlags) graph.Backend
	// gpu returns the first card's device and description, and why it cannot be used.
	gpu func() (device, about string, _ error)
}

// These are replaced in a build that has them.
var (
	libtorch    = without("libtorch", "this erc was built without libtorch: run `make build` in erc's source folder, which installs it, and use bin/erc")
	onnxRuntime = without("ONNX Runtime", "this erc was built without cgo: run `make build` in erc's source folder, and use bin/erc")
)

func without(library, fix string) engine {
	a := absent{errors.New(fix)}
	return engine{
		library, func() (string, error) { return "", a.err }, func(engineFlags) graph.Backend { return a },
		func() (string, string, error) { return "", "", a.err },
	}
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
	backend, device, precision string
	threads                    int
}

func (e *engineFlags) add(f *pflag.FlagSet, backend, device string) {
	f.StringVar(&e.backend, "backend", "", "the engine: cpu, onnx or torch, which alone trains (default "+backend+")")
	f.StringVar(&e.device, "device", "", "cpu, cuda or cuda:N (default "+device+")")
	f.StringVar(&e.precision, "precision", "", "torch's arithmetic: float32, tf32 or bf16 (default bf16 on a GPU that has it, else float32)")
	f.IntVar(&e.threads, "threads", 0, "threads on the CPU (default all cores)")
}

func (e engineFlags) open() (graph.Backend, error) {
	gpu, err := graph.ParseDevice(e.device)
	if e.backend == "" && (gpu != graph.CPU || e.precision != "") {
		e.backend = "torch"
	}
	switch {
	case err != nil:
		return nil, usageError{err}
	case e.threads < 0 || e.threads > 1024:
		return nil, usagef("--threads must be from 1 to 1024")
	case e.backend == "torch":
		return libtorch.backend(e), nil
	case e.precision != "":
		return nil, usagef("--precision needs --backend torch")
	case e.backend == "onnx":
		return onnxRuntime.backend(e), nil
	case e.backend != "" && e.backend != "cpu":
		return nil, usagef("unknown backend %q: use cpu, onnx or torch", e.backend)
	case gpu != graph.CPU:
		return nil, usagef("--device %s needs --backend torch or onnx", e.device)
	}
	return cpu.Backend{Threads: e.threads}, nil
}

// trainer takes a GPU if no device is named, and says so. It also says if it has to pass one over.
func (e engineFlags) trainer(status *status) (graph.TrainingBackend, error) {
	if e.backend = cmp.Or(e.backend, "torch"); e.backend != "torch" {
		return nil, usagef("only --backend torch trains")
	}
	if e.device == "" {
		if device, about, err := libtorch.gpu(); err == nil {
			e.device = device
			status.say("training on %s", about)
		} else if device != "" {
			status.warn(fmt.Sprintf("training on the CPU, and not on %s, since %v", about, err))
		}
	}
	b, err := e.open()
	if err != nil {
		return nil, err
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
	m.engineFlags.add(f, "cpu, and torch on a GPU", "cpu")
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
