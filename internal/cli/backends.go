package cli

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// libtorch is replaced in a build with the tag of that name.
var libtorch = struct {
	version string
	backend func(device string, threads int) graph.TrainingBackend
}{backend: func(string, int) graph.TrainingBackend { return absent{} }}

// absent is a backend that fails when a model needs it, which the n-gram models do not.
type absent struct{}

func (absent) Name() string { return "torch" }

func (absent) Load(context.Context, *graph.Program, graph.Weights) (graph.Runner, error) {
	return nil, errNoLibtorch
}

func (absent) Train(context.Context, *graph.Program, graph.Weights) (graph.Trainer, error) {
	return nil, errNoLibtorch
}

var errNoLibtorch = errors.New("this erc was built without libtorch: run `make build` in erc's source folder, which installs it, and use bin/erc")

// engineFlags choose what runs a model.
type engineFlags struct {
	backend, device string
	threads         int
}

func (e *engineFlags) add(f *pflag.FlagSet) {
	f.StringVar(&e.backend, "backend", "torch", "the engine: torch")
	f.StringVar(&e.device, "device", "cpu", "cpu, cuda or cuda:N")
	f.IntVar(&e.threads, "threads", 0, "threads on the CPU (default all cores)")
}

func (e engineFlags) open() (graph.TrainingBackend, error) {
	switch {
	case e.backend != "torch":
		return nil, usagef("unknown backend %q: use torch", e.backend)
	case e.threads < 0 || e.threads > 1024:
		return nil, usagef("--threads must be from 1 to 1024")
	}
	return libtorch.backend(e.device, e.threads), nil
}

// modelFlags choose a trained model.
type modelFlags struct {
	dir string
	engineFlags
}

func (m *modelFlags) add(f *pflag.FlagSet) {
	f.StringVar(&m.dir, "model", "", "the model's `folder`, from erc train")
	m.engineFlags.add(f)
}

func (m modelFlags) open(ctx context.Context, options ...erc.Option) (*erc.Model, error) {
	backend, err := m.engineFlags.open()
	if err != nil {
		return nil, err
	}
	return erc.Open(ctx, m.dir, append(options, erc.WithBackend(backend))...)
}
