package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/fixture"
)

// A draw makes values that lie against an unmapped page, at one end or the other.
type draw struct {
	*rapid.T
	random *rand.Rand
	atEnd  bool
}

func (d draw) fenced(values []float32) []float32 {
	memory := fence(d.T, len(values), d.atEnd)
	copy(memory, values)
	return memory
}

func (d draw) floats(n int, scale float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(d.random.NormFloat64() * scale)
	}
	return d.fenced(values)
}

func (d draw) size(name string, most int) int { return rapid.IntRange(1, most).Draw(d.T, name) }

func (d draw) near(want, got []float32, tolerance float64) {
	for i, v := range want {
		if !(math.Abs(float64(got[i]-v)) <= tolerance*max(1, math.Abs(float64(v)))) {
			d.Fatalf("value %d is %g, want %g", i, got[i], v)
		}
	}
}

func forEverySet(t *testing.T, property func(draw, *Set)) {
	t.Helper()
	for _, set := range Supported() {
		t.Run(set.Name, func(t *testing.T) {
			fixture.Property(t, func(t *rapid.T) {
				property(draw{t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.Bool().Draw(t, "at the end")}, set)
			})
		})
	}
}

func TestRowKernelsAgreeWithPlainGo(t *testing.T) {
	forEverySet(t, func(d draw, set *Set) {
		n := d.size("length", 20) * rapid.SampledFrom([]int{Lanes, Lanes, 1}).Draw(d.T, "unit")
		x, a, b := d.floats(n, rapid.SampledFrom([]float64{0, 1, 5, 1e4}).Draw(d.T, "scale")), d.floats(n, 1), d.floats(n, 1)
		for _, f := range []func(*Set, []float32){
			(*Set).GELU, (*Set).Sigmoid,
			func(s *Set, y []float32) { s.Softmax(y, 0.5) },
			func(s *Set, y []float32) { s.Add(y, x, a) },
			func(s *Set, y []float32) { s.LayerNorm(y, x, a, b, 1e-5) },
		} {
			want, got := slices.Clone(x), d.fenced(x)
			f(plain, want)
			f(set, got)
			d.near(want, got, 1e-5)
		}
	})
}

// multiply fences all that the kernels touch.
func (d draw) multiply(set *Set, x View, t graph.Tensor, bias []float32) []float32 {
	var w Weights
	var scratch Scratch
	if w.PackStored(set, t, bias); w.Int8 {
		bytes := Bytes(nil, x)
		scratch.mixed = d.floats(x.Cols, 1)
		bytes.Data = d.fenced(bytes.Part(0, x.Rows, 0, bytes.Cols).Data)
		for i := range x.Rows {
			set.Quantise(bytes.Row(i), x.Row(i), &scratch)
		}
		x = bytes
	}
	w.words, scratch.edge = d.fenced(w.words), d.floats(x.Rows*set.width, 1)
	y := Dense(d.floats(x.Rows*w.Out, 1), w.Out)
	w.Multiply(y, x, 0, w.Panels(), &scratch)
	return y.Data
}

func TestProductsAgreeWithPlainGo(t *testing.T) {
	forEverySet(t, func(d draw, set *Set) {
		rows, in, out := d.size("rows", 15), d.size("in", 9)*rapid.SampledFrom([]int{1, 7, Lanes, graph.MixBlock}).Draw(d.T, "unit"), d.size("out", 70)
		x, weight, bias := Dense(d.floats(rows*in, 1), in), graph.Matrix(d.floats(out*in, 0.1), in), d.floats(out, 1)
		all := d.multiply(set, x, weight, bias)
		d.near(d.multiply(plain, x, weight, bias), all, 1e-5)
		require.Equal(d, all[:out], d.multiply(set, x.Part(0, 1, 0, in), weight, bias), "a row does not depend on the others")

		// Once mixed, these rows are quantised without loss, and their extremes would overflow 16 bits.
		fill := func(data []float32, value func(row, col int) float32) {
			for i := range data {
				data[i] = value(i/in, i%in)
			}
			for row := range slices.Chunk(data, in) {
				graph.Mix(row)
			}
		}
		fill(x.Data, func(_, col int) float32 {
			return []float32{127, -127, 127, float32(d.random.IntN(255) - 127)}[d.random.IntN(4)*min(1, col)]
		})
		fill(weight.Data, func(row, _ int) float32 { return []float32{float32(d.random.NormFloat64()), 1, -1}[row%3] / 1000 })
		narrow := graph.Quantise(weight)
		d.near(d.multiply(plain, x, narrow.Widen(), bias), d.multiply(set, x, narrow, bias), 1e-4)
	})
}
