package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
)

// libtorch is filled in by a build with the tag of that name.
var libtorch struct {
	version string
	backend func(device string, threads int) graph.TrainingBackend
}

var errNoLibtorch = errors.New("this erc was built without libtorch: run `make build` in erc's source folder, which installs it, and use bin/erc")

// engineFlags choose what runs a model.
type engineFlags struct {
	backend, device string
	threads         int
}

func (e *engineFlags) add(command *cobra.Command) {
	f := command.Flags()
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
	case libtorch.backend == nil:
		return nil, errNoLibtorch
	}
	return libtorch.backend(e.device, e.threads), nil
}

// modelFlags choose a trained model.
type modelFlags struct {
	dir string
	engineFlags
}

func (m *modelFlags) add(command *cobra.Command) {
	command.Flags().StringVar(&m.dir, "model", "", "the model's `folder`, from erc train")
	required(command, "model")
	m.engineFlags.add(command)
}

func (m modelFlags) open(ctx context.Context, options ...erc.Option) (*erc.Model, error) {
	backend, err := m.engineFlags.open()
	if err != nil {
		return nil, err
	}
	return erc.Open(ctx, m.dir, append(options, erc.WithBackend(backend))...)
}
