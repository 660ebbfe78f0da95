package cpu

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/nn"
)

func Example() {
	var b graph.Builder
	b.Entry("max", map[string]graph.Value{"y": b.Floats("x", 1).SegmentMax(b.Segments("groups"))})
	program, _ := b.Program()

	runner, _ := Backend{Threads: 2}.Load(context.Background(), program, graph.WeightMap{})
	defer runner.Close()
	out, _ := runner.Run(context.Background(), "max", graph.Inputs{"x": graph.Matrix([]float32{1, 2, 4}, 1), "groups": graph.Segments{0, 2, 3}})
	fmt.Println(out["y"].Data)
	// Output: [2 4]
}

func TestConformanceOfEveryKernelSet(t *testing.T) {
	for _, set := range kernel.Supported() {
		t.Run(set.Name, func(t *testing.T) { erctest.Backend(t, Backend{kernels: set}) })
	}
}

// random gives a program's new parameters, with the matrices in int8 if asked.
func random(p *graph.Program, quantised bool) graph.Weights {
	return graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		t, err := graph.WithNew(p, graph.WeightMap{}, 1).Tensor(name)
		if quantised && len(t.Shape) == 2 {
			t = graph.Quantise(t)
		}
		return t, err
	})
}

// The sizes cover each way of dividing work among cores, and of reusing buffers.
func TestNeitherThreadsNorTheBatchChangeABit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	fixture.Property(t, func(t *rapid.T) {
		width := rapid.SampledFrom([]int{6, 32, 70}).Draw(t, "width")
		s := nn.Root(new(graph.Builder))
		x, segments := s.Floats("x", width), s.Segments("segments")
		for i := range 2 {
			self := graph.Attention{Queries: segments, Keys: segments, Heads: 2, Window: 5 * i}
			mixed := s.In("query%d", i).NewLinear(x, width).Attention(x, x, self)
			x = s.In("out%d", i).NewLinear(s.In("in%d", i).NewLinear(mixed.Add(x), 5*width).GELU().Dropout(0.1), width).Add(x)
		}
		s.Entry("run", map[string]graph.Value{"y": s.In("lstm").NewBiLSTM(x, segments, 1, 0)})
		p, err := s.Program()
		require.NoError(t, err)
		weights := random(p, rapid.Bool().Draw(t, "int8"))
		load := func(threads int) graph.Runner {
			r, err := Backend{cores: threads}.Load(t.Context(), p, weights)
			require.NoError(t, err)
			return r
		}
		run := func(r graph.Runner, data []float32, segments graph.Segments) []float32 {
			out, err := r.Run(t.Context(), "run", graph.Inputs{"x": graph.Matrix(data, width), "segments": segments})
			require.NoError(t, err)
			return out["y"].Data
		}

		alone, values := load(1), rand.New(rand.NewPCG(1, 1))
		var data, want []float32
		var all graph.Segments
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, 70), 1, 9).Draw(t, "lengths") {
			for range n * width {
				data = append(data, float32(values.NormFloat64()))
			}
			all, want = all.Append(n), append(want, run(alone, data[len(want):], graph.Segments{0, int32(n)})...)
		}
		require.Equal(t, want, run(load(rapid.IntRange(2, 5).Draw(t, "threads")), data, all))
	})
}

func TestThereAreNoMoreWorkersThanCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16 * runtime.NumCPU()))
	var b graph.Builder
	b.Entry("run", map[string]graph.Value{"y": b.Floats("x", 1).GELU()})
	p, err := b.Program()
	require.NoError(t, err)
	for threads, want := range map[int]int{0: runtime.NumCPU(), 1: 1, 8 * runtime.NumCPU(): runtime.NumCPU()} {
		r, err := Backend{Threads: threads}.Load(t.Context(), p, nil)
		require.NoError(t, err)
		m := <-r.(*runner).idle
		require.Len(t, m.pool.workers, want, "with Threads %d", threads)
	}
}
