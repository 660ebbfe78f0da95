//go:build libtorch

package torch_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture/backends"
)

// The operations that BART and MPLP use are also checked against PyTorch, in package mplp.

func Example() {
	var b graph.Builder
	b.Entry("sum", map[string]graph.Value{"y": b.Floats("x", 1).SegmentSum(b.Segments("groups"))})
	program, _ := b.Program()

	runner, _ := torch.Backend{}.Load(context.Background(), program, graph.WeightMap{})
	defer runner.Close()
	out, _ := runner.Run(context.Background(), "sum", graph.Inputs{
		"x":      graph.Matrix([]float32{1, 2, 4}, 1),
		"groups": graph.Segments{0, 2, 2, 3},
	})
	fmt.Println(out["y"].Data)
	// Output: [3 0 4]
}

func load(t *testing.T, w graph.WeightMap, build func(*graph.Builder) graph.Value) graph.Trainer {
	t.Helper()
	var b graph.Builder
	b.Entry("e", map[string]graph.Value{graph.Loss: build(&b)})
	p, err := b.Program()
	require.NoError(t, err)
	trainer, err := backends.Torch(torch.Float32).Train(t.Context(), p, graph.WithNew(p, w, 1))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, trainer.Close()) })
	return trainer
}

func TestConformance(t *testing.T) { erctest.Backend(t, backends.Torch(torch.Float32)) }

func TestConformanceOfTheCodeForAGPU(t *testing.T) {
	torch.ImitateGPU(t)
	erctest.Backend(t, backends.Torch(torch.Float32))
}

// A skewedBackend computes the right values, but one element of one gradient is a little off.
type skewedBackend struct{ torch.Backend }

type skewedTrainer struct{ graph.Trainer }

func (b skewedBackend) Train(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Trainer, error) {
	trainer, err := b.Backend.Train(ctx, p, w)
	return skewedTrainer{trainer}, err
}

func (s skewedTrainer) Read(ctx context.Context, slot graph.Slot, name string) (graph.Tensor, error) {
	t, err := s.Trainer.Read(ctx, slot, name)
	if slot == graph.Gradient && name == "distance bias" {
		t.Data[3] += 0.05
	}
	return t, err
}

// A recorder keeps what would have failed a test.
type recorder struct {
	testing.TB
	faults strings.Builder
}

func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.faults, format, args...) }

func TestTheSuiteFindsAWrongGradient(t *testing.T) {
	r := &recorder{TB: t}
	erctest.Backend(r, skewedBackend{backends.Torch(torch.Float32)})
	assert.Contains(t, r.faults.String(), "bias by distance: the gradient of distance bias gives a slope of")
}

func ramp(size int) []float32 {
	values := make([]float32, size)
	for i := range values {
		values[i] = float32(i%17-8) / 16
	}
	return values
}

// A layer this large takes other kernels and pooled memory.
func TestLargeLinearLayer(t *testing.T) {
	const n = 600
	x, w, bias := graph.Matrix(ramp(3*n), n), graph.Matrix(ramp(n*n), n), ramp(n)
	r := load(t, graph.WeightMap{"w": w, "b": {Shape: []int{n}, Data: bias}}, func(b *graph.Builder) graph.Value {
		return b.Floats("x", n).Linear(b.Param("w", n, n), b.Param("b", n))
	})
	want := slices.Repeat(bias, 3)
	for i := range want {
		for k := range n {
			want[i] += x.Row(i / n)[k] * w.Row(i % n)[k]
		}
	}
	out, err := r.Run(t.Context(), "e", graph.Inputs{"x": x})
	require.NoError(t, err)
	assert.InDeltaSlice(t, want, out[graph.Loss].Data, 1e-4)
}

// For the loss u·(x wᵀ)·v, w's gradient is v(u·x) and x's is u(v·w).
func TestLargeLinearLayersGradients(t *testing.T) {
	const rows, in, out = 520, 512, 600
	weights := graph.WeightMap{"x": graph.Matrix(ramp(rows*in), in), "w": graph.Matrix(ramp(out*in), in), "v": graph.Matrix(ramp(out), out)}
	r := load(t, weights, func(b *graph.Builder) graph.Value {
		y := b.Param("x", rows, in).Linear(b.Param("w", out, in), graph.Value{})
		return y.Linear(b.Param("v", 1, out), graph.Value{}).Mul(b.Floats("u", 1)).SegmentSum(b.Segments("all"))
	})
	u, v := ramp(rows), ramp(out)
	require.NoError(t, r.Accumulate(t.Context(), "e", graph.Inputs{"u": graph.Matrix(u, 1), "all": graph.Segments{0, rows}}, 1))
	outer := func(left, mix []float32, m graph.Tensor) (all []float32) {
		mixed := make([]float32, in)
		for i, value := range m.Data {
			mixed[i%in] += mix[i/in] * value
		}
		for i := range len(left) * in {
			all = append(all, left[i/in]*mixed[i%in])
		}
		return all
	}
	for name, want := range map[string][]float32{"w": outer(v, u, weights["x"]), "x": outer(u, v, weights["w"])} {
		got, err := r.Read(t.Context(), graph.Gradient, name)
		require.NoError(t, err)
		assert.True(t, slices.Equal(want, got.Data), "%s's sums of sixteenths are exact", name)
	}
}

func TestDropoutKeepsItsFractionAndTheMean(t *testing.T) {
	const n = 100_003
	ones := graph.Matrix(slices.Repeat([]float32{1}, n), n)
	for _, rate := range []float64{0.1, 0.3, 0.99} {
		r := load(t, graph.WeightMap{"w": ones}, func(b *graph.Builder) graph.Value {
			return b.Floats("x", n).Dropout(rate).Linear(b.Param("w", 1, n), graph.Value{})
		})
		require.NoError(t, r.Accumulate(t.Context(), "e", graph.Inputs{"x": ones}, 1))
		g, err := r.Read(t.Context(), graph.Gradient, "w")
		require.NoError(t, err)
		kept := slices.DeleteFunc(g.Data, func(v float32) bool { return v == 0 })
		assert.InDelta(t, 1-rate, float64(len(kept))/n, 0.005)
		assert.InEpsilon(t, 1/(1-rate), slices.Min(kept), 1e-5)
		assert.InEpsilon(t, 1/(1-rate), slices.Max(kept), 1e-5)
	}
}

func TestGradientsAccumulateAndDropoutFollowsTheSeed(t *testing.T) {
	const n = 64
	ones := graph.Matrix(slices.Repeat([]float32{1}, n), n)
	gradient := func(seeds ...uint64) []float32 {
		r := load(t, graph.WeightMap{"w": ones}, func(b *graph.Builder) graph.Value {
			return b.Floats("x", n).Dropout(0.5).Linear(b.Param("w", 1, n), graph.Value{})
		})
		out, err := r.Run(t.Context(), "e", graph.Inputs{"x": ones})
		require.NoError(t, err)
		require.Equal(t, []float32{n}, out[graph.Loss].Data, "Run drops nothing")
		for _, seed := range seeds {
			require.NoError(t, r.Accumulate(t.Context(), "e", graph.Inputs{"x": ones}, seed))
		}
		g, err := r.Read(t.Context(), graph.Gradient, "w")
		require.NoError(t, err)
		return g.Data
	}
	first, second, both := gradient(1), gradient(2), gradient(1, 2)
	assert.NotEqual(t, first, second)
	assert.Subset(t, first, []float32{0, 2})
	for i := range both {
		assert.InDelta(t, first[i]+second[i], both[i], 0)
	}
}

func TestFailuresAreErrors(t *testing.T) {
	r := load(t, nil, func(b *graph.Builder) graph.Value { return b.NewParam("w", 1, 2, 2).Select(b.Indices("ids")) })
	good := graph.Inputs{"ids": graph.Indices{1}}

	_, err := r.Run(t.Context(), "e", graph.Inputs{"ids": graph.Indices{2}})
	require.ErrorContains(t, err, "outside [0, 2)")
	require.ErrorContains(t, r.Accumulate(t.Context(), "e", good, 1), "libtorch: grad can be implicitly created only for scalar")
	require.ErrorContains(t, r.Write(t.Context(), graph.Weight, "w", graph.Matrix([]float32{1}, 1)), "has shape")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = r.Run(cancelled, "e", good)
	require.ErrorIs(t, err, context.Canceled)

	_, err = r.Run(t.Context(), "e", good)
	require.NoError(t, err, "the runner outlives its errors")
	require.NoError(t, r.Close())
	_, err = r.Run(t.Context(), "e", good)
	require.ErrorIs(t, err, graph.ErrClosed)

	for device, want := range map[string]string{"tpu": "use cpu, cuda or cuda:N", "cuda:99": `cannot use device "cuda:99"`} {
		_, err := torch.Backend{Device: device}.Load(t.Context(), &graph.Program{}, nil)
		assert.ErrorContains(t, err, want)
	}
}

// A lateCancel ends after it has been asked a number of times.
type lateCancel struct {
	context.Context
	cancel func()
	asked  int
}

func (c *lateCancel) Err() error {
	err := c.Context.Err()
	if c.asked--; c.asked == 0 {
		c.cancel()
	}
	return err
}

func TestCancellingStopsABackwardPass(t *testing.T) {
	const layers, n = 40, 512
	r := load(t, nil, func(b *graph.Builder) graph.Value {
		x := b.Floats("x", n).Linear(b.NewParam("first", n/3, n, n), graph.Value{})
		for range layers {
			x = x.Linear(b.NewParam("w", n/3, n, n), graph.Value{})
		}
		return x.Linear(b.NewParam("last", n, 1, n), graph.Value{}).SegmentSum(b.Segments("all"))
	})
	in := graph.Inputs{"x": graph.Matrix(slices.Repeat([]float32{1}, n*n), n), "all": graph.Segments{0, n}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const throughTheForwardPass = 1 + layers + 8 // once to start, and once for each node
	require.ErrorIs(t, r.Accumulate(&lateCancel{ctx, cancel, throughTheForwardPass}, "e", in, 1), context.Canceled)

	g, err := r.Read(t.Context(), graph.Gradient, "first")
	require.NoError(t, err)
	assert.Zero(t, slices.Max(g.Data), "the pass never reached the first layer")
}

// stepped returns a table's weights after some clipped steps, and the first loss and the last.
func stepped(t *testing.T, backend torch.Backend) (weights []float32, losses [2]float64) {
	var b graph.Builder
	x := b.NewParam("table", 1, 5, 32).Select(b.Indices("ids")).Linear(b.NewParam("w", 32, 32, 32), b.NewParam("b", 32, 32)).GELU()
	b.Entry("e", map[string]graph.Value{graph.Loss: x.CrossEntropy(b.Indices("ids"), b.Floats("weights", 1))})
	p, err := b.Program()
	require.NoError(t, err)
	r, err := backend.Train(t.Context(), p, graph.WithNew(p, graph.WeightMap{}, 1))
	require.NoError(t, err)
	defer r.Close()
	in := graph.Inputs{"ids": graph.Indices{1, 3, 1}, "weights": graph.Matrix([]float32{1, 1, 1}, 1)}
	for step := range 20 {
		require.NoError(t, r.Accumulate(t.Context(), "e", in, 1))
		groups := []graph.Group{{Rate: 2, Params: []string{"table", "w", "b"}}}
		// With so large an epsilon, a step is in proportion to the clipped gradient.
		require.NoError(t, r.Step(t.Context(), graph.AdamW{Step: step + 1, Beta1: 0.9, Beta2: 0.999, Epsilon: 10, Clip: 0.5, Groups: groups}))
		sums, err := r.Losses(t.Context())
		require.NoError(t, err)
		losses[min(step, 1)] = sums[graph.Loss]
	}
	table, err := r.Read(t.Context(), graph.Weight, "table")
	require.NoError(t, err)
	return table.Data, losses
}

func TestEveryWayOfTrainingAgreesWithTheCPUs(t *testing.T) {
	want, losses := stepped(t, torch.Backend{Threads: 1})
	require.Less(t, losses[1], losses[0]/2)
	torch.ImitateGPU(t)
	got, _ := stepped(t, backends.Torch(torch.Float32))
	assert.InDeltaSlice(t, want, got, 1e-5)

	got, rounded := stepped(t, backends.Torch(torch.BF16))
	assert.InDeltaSlice(t, want, got, 5e-3)
	assert.InDeltaSlice(t, losses[:], rounded[:], 0.05)
	assert.NotEqual(t, losses[0], rounded[0], "bf16 rounds")
}

func TestRunningOutOfMemoryIsAnError(t *testing.T) {
	const n = 1 << 23 // n² floats are more than can be addressed
	r := load(t, nil, func(b *graph.Builder) graph.Value { return b.Floats("x", 1).MatMul(b.Floats("y", 1), n) })
	in := graph.Inputs{"x": graph.Matrix(make([]float32, n), 1), "y": graph.Matrix(make([]float32, n), 1)}
	require.ErrorIs(t, r.Accumulate(t.Context(), "e", in, 1), graph.ErrOutOfMemory)
	in["x"] = graph.Matrix([]float32{1}, 1)
	_, err := r.Run(t.Context(), "e", in)
	assert.NoError(t, err)
}
