package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
)

// backendFlags choose what runs a model.
type backendFlags struct {
	name      string
	device    string
	precision string
	threads   int
}

const maxThreads = 1024

// add defines the backend's flags on f. defaultBackend and defaultDevice only describe the defaults
// in the help.
func (b *backendFlags) add(f *pflag.FlagSet, defaultBackend, defaultDevice string) {
	f.StringVar(&b.name, "backend", "", "the engine: cpu, onnx or torch, which alone trains (default "+defaultBackend+")")
	f.StringVar(&b.device, "device", "", "cpu, cuda or cuda:N (default "+defaultDevice+")")
	f.StringVar(&b.precision, "precision", "", "torch's arithmetic: float32, tf32 or bf16 (default bf16 on a GPU that has it, else float32)")
	f.IntVar(&b.threads, "threads", 0, "threads on the CPU (default all cores)")
}

// open checks the flags and returns the backend that they choose. Without --backend, that is torch
// if a GPU or a precision was asked for, and otherwise cpu.
func (b backendFlags) open() (graph.Backend, error) {
	device, err := graph.ParseDevice(b.device)
	if err != nil {
		return nil, usageError{err}
	}
	if b.threads < 0 || b.threads > maxThreads {
		return nil, usagef("--threads must be from 1 to %d", maxThreads)
	}
	onGPU := device != graph.CPU
	if b.name == "" && (onGPU || b.precision != "") {
		b.name = "torch"
	}
	if b.precision != "" && b.name != "torch" {
		return nil, usagef("--precision needs --backend torch")
	}

	switch b.name {
	case "torch":
		return libtorch.backend(b), nil
	case "onnx":
		return onnxRuntime.backend(b), nil
	case "cpu", "":
		if onGPU {
			return nil, usagef("--device %s needs --backend torch or onnx", b.device)
		}
		return cpu.Backend{Threads: b.threads}, nil
	default:
		return nil, usagef("unknown backend %q: use cpu, onnx or torch", b.name)
	}
}

// openForTraining returns the torch backend, the only one that trains. Without --device it uses the
// first GPU if that is usable, and otherwise the CPU.
func (b backendFlags) openForTraining(status *status) (graph.TrainingBackend, error) {
	if b.name != "" && b.name != "torch" {
		return nil, usagef("only --backend torch trains")
	}
	b.name = "torch"
	if b.device == "" {
		b.device = chooseTrainingDevice(status)
	}
	backend, err := b.open()
	if err != nil {
		return nil, err
	}
	return backend.(graph.TrainingBackend), nil
}

// chooseTrainingDevice returns the first GPU, or "" for the CPU. If there is a GPU, it says
// whether that will be used.
func chooseTrainingDevice(status *status) string {
	gpu, err := libtorch.firstGPU()
	if err != nil {
		if gpu.device != "" {
			status.warn(fmt.Sprintf("training on the CPU, and not on %s, since %v", gpu.description, err))
		}
		return ""
	}
	status.say("training on %s", gpu.description)
	return gpu.device
}

// checkBackend runs a tiny program, to find a missing library or device before any real work.
func checkBackend(ctx context.Context, backend graph.Backend) error {
	var b graph.Builder
	x := b.Floats("x", 1)
	b.Entry("square", map[string]graph.Value{"y": x.MatMul(x, 1)})
	program, err := b.Program()
	if err != nil {
		return err
	}
	runner, err := backend.Load(ctx, program, graph.WeightMap{})
	if err != nil {
		return err
	}
	_, runErr := runner.Run(ctx, "square", graph.Inputs{"x": graph.Matrix([]float32{3}, 1)})
	closeErr := runner.Close()
	return errors.Join(runErr, closeErr)
}
