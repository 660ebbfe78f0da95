package cli

import (
	"context"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/hub"
)

func newDoctorCommand(console *console) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what is installed, what is missing and how to get it",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return runDoctor(command.Context(), console) },
	}
}

// runDoctor prints a line for each component, saying what was found or why it is missing. A missing
// component is not an error.
func runDoctor(ctx context.Context, console *console) error {
	checks := []struct {
		name string
		run  func(context.Context) (found string, err error)
	}{
		{name: "erc", run: findBuild},
		{name: "cpu backend", run: findKernels},
		{name: onnxRuntime.name, run: onnxRuntime.find},
		{name: libtorch.name, run: libtorch.find},
		{name: "GPU (optional)", run: findGPU},
		{name: defaultBase, run: findDefaultBase},
	}
	table := newTable(console.out)
	for _, check := range checks {
		found, err := check.run(ctx)
		if err != nil {
			fmt.Fprintf(table, "missing\t%s\t%s\n", check.name, describeError(err))
			continue
		}
		fmt.Fprintf(table, "ok\t%s\t%s\n", check.name, found)
	}
	return table.Flush()
}

func findBuild(context.Context) (string, error) {
	return fmt.Sprintf("%s, %d cores", buildDescription(), runtime.GOMAXPROCS(0)), nil
}

// findKernels checks that the CPU backend works, and names the kernels that it uses.
func findKernels(ctx context.Context) (string, error) {
	var backend cpu.Backend
	if err := checkBackend(ctx, backend); err != nil {
		return "", err
	}
	return backend.Kernels() + " kernels", nil
}

// find checks that the library can run a program, and returns its version, noting whether CUDA
// works too.
func (l nativeLibrary) find(ctx context.Context) (string, error) {
	version, err := l.version()
	if err != nil {
		return "", err
	}
	if err := checkBackend(ctx, l.backend(backendFlags{})); err != nil {
		return "", err
	}
	if err := checkBackend(ctx, l.backend(backendFlags{device: "cuda"})); err == nil {
		version += ", with CUDA"
	}
	return version, nil
}

// findGPU describes the first GPU, or returns an error if libtorch cannot run a program on one.
func findGPU(ctx context.Context) (string, error) {
	gpu, err := libtorch.firstGPU()
	if gpu.device == "" {
		return "", err
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be used: %w", gpu.description, err)
	}
	if err := checkBackend(ctx, libtorch.backend(backendFlags{device: gpu.device})); err != nil {
		return "", fmt.Errorf("%s cannot be used: %w", gpu.description, err)
	}
	return gpu.description, nil
}

// findDefaultBase returns the cache's folder for MPLP's default base model, or an error that says
// how to get it. It downloads nothing.
func findDefaultBase(ctx context.Context) (string, error) {
	client := hub.FromEnvironment()
	client.Offline = true
	dir, err := client.Fetch(ctx, defaultBase, nil)
	if err != nil {
		return "", fmt.Errorf("`erc train` downloads it into %s; --base names another BART or a folder", client.Cache)
	}
	return dir, nil
}
