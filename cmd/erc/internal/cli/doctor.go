package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/hub"
)

func (c *console) doctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what is installed, what is missing and how to get it",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
			line := func(name, found string, missing error) {
				if missing != nil {
					fmt.Fprintf(w, "missing\t%s\t%v\n", name, missing)
				} else {
					fmt.Fprintf(w, "ok\t%s\t%s\n", name, found)
				}
			}
			line("erc", fmt.Sprintf("%s, %d cores", build(), runtime.GOMAXPROCS(0)), nil)
			line("cpu backend", cpu.Backend{}.Kernels()+" kernels", try(ctx, cpu.Backend{}))
			for _, e := range []engine{onnxRuntime, libtorch} {
				version, err := e.version()
				if err == nil {
					err = try(ctx, e.backend(engineFlags{}))
				}
				if err == nil && try(ctx, e.backend(engineFlags{device: "cuda"})) == nil {
					version += ", with CUDA"
				}
				line(e.library, version, err)
			}
			device, gpu, err := libtorch.gpu()
			if err == nil {
				err = try(ctx, libtorch.backend(engineFlags{device: device}))
			}
			if err != nil && gpu != "" {
				err = fmt.Errorf("%s cannot be used: %w", gpu, err)
			}
			line("GPU (optional)", gpu, err)

			cache := hub.FromEnvironment()
			cache.Offline = true
			dir, err := cache.Fetch(ctx, defaultBase, nil)
			if err != nil {
				err = fmt.Errorf("`erc train` downloads it into %s; --base names another BART or a folder", cache.Cache)
			}
			line(defaultBase, dir, err)
			return w.Flush()
		},
	}
}

// try runs a small program.
func try(ctx context.Context, backend graph.Backend) error {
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
	_, err = runner.Run(ctx, "square", graph.Inputs{"x": graph.Matrix([]float32{3}, 1)})
	return errors.Join(err, runner.Close())
}
