package cli

import (
	"context"
	"errors"

	"github.com/erc/erc/backend/graph"
)

// A nativeLibrary gives a backend that only some builds of the command have.
type nativeLibrary struct {
	name    string
	version func() (string, error)
	backend func(backendFlags) graph.Backend

	// firstGPU returns both a card and an error if the card is there but cannot be used.
	firstGPU func() (gpu, error)
}

type gpu struct {
	device      string // as --device names it
	description string
}

// In a build that has the library, torch.go or onnx.go replaces these functions.
var (
	libtorch = missingLibrary("libtorch",
		"this erc was built without libtorch: run `make build` in erc's source folder, which installs it, and use bin/erc")
	onnxRuntime = missingLibrary("ONNX Runtime",
		"this erc was built without cgo: run `make build` in erc's source folder, and use bin/erc")
)

// missingLibrary returns a stand-in for a library that this build lacks. Using it fails with the
// given message.
func missingLibrary(name, message string) nativeLibrary {
	err := errors.New(message)
	return nativeLibrary{
		name:     name,
		version:  func() (string, error) { return "", err },
		backend:  func(backendFlags) graph.Backend { return missingBackend{err: err} },
		firstGPU: func() (gpu, error) { return gpu{}, err },
	}
}

// A missingBackend fails only when a model uses it, so the n-gram models still open.
type missingBackend struct{ err error }

func (missingBackend) Name() string { return "absent" }

func (m missingBackend) Load(context.Context, *graph.Program, graph.Weights) (graph.Runner, error) {
	return nil, m.err
}

func (m missingBackend) Train(context.Context, *graph.Program, graph.Weights) (graph.Trainer, error) {
	return nil, m.err
}
