package graph_test

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/fixture"
)

// A bag of words: each sentence's class scores are the sum of its tokens'.
func Example() {
	var b graph.Builder
	tokens := b.Param("table", 100, 3).Select(b.Indices("ids"))
	b.Entry("classify", map[string]graph.Value{"logits": tokens.SegmentSum(b.Segments("sentences"))})
	p, _ := b.Program()

	_, err := p.Check("classify", graph.Inputs{"ids": graph.Indices{7, 100}, "sentences": graph.Segments{0, 2}})
	fmt.Println(err)
	// Output: graph: entry classify, node 2 (select): input ids has index 100, outside [0, 100)
}

func TestBuilderReportsTheFirstMistake(t *testing.T) {
	for want, build := range map[string]func(b *graph.Builder, x graph.Value) graph.Value{
		"add of 4 columns":       func(b *graph.Builder, x graph.Value) graph.Value { return x.Add(b.Floats("y", 3)).Dropout(2) },
		"[out, in]":              func(b *graph.Builder, x graph.Value) graph.Value { return x.Linear(b.Param("w", 4, 2), graph.Value{}) },
		"needs indices":          func(b *graph.Builder, x graph.Value) graph.Value { return x.Select(b.Segments("s")) },
		"two shapes":             func(b *graph.Builder, _ graph.Value) graph.Value { return b.Param("w", 2, 4).Add(b.Param("w", 3, 4)) },
		"declared in two ways":   func(b *graph.Builder, x graph.Value) graph.Value { return x.Select(b.Indices("x")) },
		"another builder":        func(_ *graph.Builder, x graph.Value) graph.Value { return x.Add(new(graph.Builder).Floats("x", 4)) },
		"not a matrix":           func(b *graph.Builder, _ graph.Value) graph.Value { return b.Indices("i") },
		"heads of an even width": func(b *graph.Builder, x graph.Value) graph.Value { return x.Rotary(b.Indices("i"), 4, 100) },
		"neither Causal nor Bias": func(b *graph.Builder, x graph.Value) graph.Value {
			return x.Attention(x, x, graph.Attention{Queries: b.Segments("s"), Keys: b.Segments("t"), Heads: 1, Window: 2})
		},
		"each a row of a parameter": func(b *graph.Builder, x graph.Value) graph.Value {
			a := graph.Attention{Queries: b.Segments("s"), Keys: b.Segments("s"), Heads: 1, DistanceBias: b.Param("w", 2, 1), Buckets: []int32{0, 1, 2}}
			return x.Attention(x, x, a)
		},
		"divide the width": func(b *graph.Builder, x graph.Value) graph.Value {
			return x.Attention(x, x, graph.Attention{Queries: b.Segments("s"), Keys: b.Segments("s"), Heads: 3})
		},
	} {
		var b graph.Builder
		b.Entry("e", map[string]graph.Value{"y": build(&b, b.Floats("x", 4))})
		_, err := b.Program()
		assert.ErrorContains(t, err, want)
	}
}

func TestAnEntryKeepsOnlyWhatItNeeds(t *testing.T) {
	var b graph.Builder
	x := b.Floats("x", 2)
	x.Linear(b.Param("unused", 2, 2), graph.Value{})
	b.Entry("e", map[string]graph.Value{"y": x.GELU().Add(x)})
	p, err := b.Program()
	require.NoError(t, err)
	assert.Empty(t, p.Params)
	assert.Equal(t, &graph.Entry{Outputs: map[string]int{"y": 2}, Nodes: []graph.Node{
		{Op: graph.OpFloats, Name: "x", Cols: 2, LastUse: 2},
		{Op: graph.OpGELU, Args: []int{0}, Cols: 2, LastUse: 2},
		{Op: graph.OpAdd, Args: []int{1, 0}, Cols: 2, LastUse: 3},
	}}, p.Entries["e"])
}

func TestCheck(t *testing.T) {
	var b graph.Builder
	q, k := b.Floats("q", 2), b.Floats("k", 2)
	mixed := q.Attention(k, k, graph.Attention{Queries: b.Segments("qs"), Keys: b.Segments("ks"), Heads: 1})
	b.Entry("e", map[string]graph.Value{"loss": mixed.CrossEntropy(b.Indices("classes"), b.Floats("w", 1))})
	p, err := b.Program()
	require.NoError(t, err)
	rows := func(n, cols int) graph.Tensor { return graph.Matrix(make([]float32, n*cols), cols) }
	good := graph.Inputs{
		"q": rows(2, 2), "k": rows(3, 2), "w": rows(2, 1), "classes": graph.Indices{0, 1},
		"qs": graph.Segments{0, 1, 2}, "ks": graph.Segments{0, 1, 3},
	}
	_, err = p.Check("e", good)
	require.NoError(t, err)

	for want, change := range map[string]graph.Inputs{
		"input q is missing":       {"q": nil},
		"input k is missing":       {"k": rows(3, 1)},
		"input ks is missing":      {"ks": graph.Segments{0, 4, 3}},
		"has 4 rows where 3":       {"ks": graph.Segments{0, 1, 4}},
		"has 1 rows where 2":       {"w": rows(1, 1)},
		"but 1 of keys":            {"ks": graph.Segments{0, 3}},
		"has queries but no keys":  {"ks": graph.Segments{0, 0, 3}},
		"index 2, outside [0, 2)":  {"classes": graph.Indices{0, 2}},
		"index -1, outside [0, 2)": {"classes": graph.Indices{-1, 0}},
	} {
		in := maps.Clone(good)
		maps.Copy(in, change)
		_, err := p.Check("e", in)
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyNewWeightsMayBeMissing(t *testing.T) {
	var b graph.Builder
	b.Entry("e", map[string]graph.Value{"y": b.Param("old", 1, 50).Add(b.NewParam("new", 4, 1, 50))})
	p, err := b.Program()
	require.NoError(t, err)
	drawn := func(seed uint64) []float32 {
		tensor, err := p.Params[1].Read(graph.WithNew(p, graph.WeightMap{}, seed))
		require.NoError(t, err)
		return tensor.Data
	}
	first := drawn(1)
	assert.Equal(t, first, drawn(1))
	assert.NotEqual(t, first, drawn(2))
	assert.InDeltaSlice(t, make([]float32, 50), first, 0.5)

	_, err = p.Params[0].Read(graph.WithNew(p, graph.WeightMap{}, 1))
	require.ErrorIs(t, err, graph.ErrNoWeight)
	_, err = p.Params[0].Read(graph.WeightMap{"old": graph.Matrix(first, 25)})
	assert.ErrorContains(t, err, "has shape [2 25] where the model needs [1 50]")
}

func TestMixIsTheWalshHadamardTransform(t *testing.T) {
	for j := range 2 * graph.MixBlock {
		row := make([]float32, 2*graph.MixBlock)
		row[j] = float32(math.Sqrt(graph.MixBlock))
		graph.Mix(row)
		for i, v := range row {
			want := 0
			if i/graph.MixBlock == j/graph.MixBlock {
				want = 1 - 2*(bits.OnesCount(uint(i&j%graph.MixBlock))%2)
			}
			require.InDelta(t, want, v, 1e-6)
		}
	}
}

func TestQuantisingLosesLittleAndLeavesRoomForSums(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		cols := rapid.SampledFrom([]int{1, 13, 32, 64}).Draw(t, "cols")
		row := rapid.SliceOfN(rapid.Float32Range(-9, 9), cols, cols).Draw(t, "row")
		q := graph.Quantise(graph.Matrix(row, cols))
		var lost float64
		for i, v := range q.Widen().Data {
			lost += math.Pow(float64(v-row[i]), 2)
		}
		require.LessOrEqual(t, math.Sqrt(lost/float64(cols)), 0.51*float64(q.Scales[0]))
		sums := map[[3]int]int{}
		for i, v := range q.Int8 {
			group := [3]int{i / 8, i / 2 % 2, int(v >> 7)}
			sums[group] += max(int(v), -int(v))
			require.LessOrEqual(t, sums[group], 128)
		}
	})
}

func TestEveryEncodingKeepsItsShapeAndSlices(t *testing.T) {
	values := make([]float32, 3*graph.MixBlock)
	for i := range values {
		values[i] = float32(math.Sin(float64(i)))
	}
	param := graph.Param{Name: "w", Shape: []int{3, graph.MixBlock}}
	for _, encoding := range []graph.Encoding{graph.Float32, graph.Int8} {
		stored := graph.Matrix(values, graph.MixBlock).As(encoding)
		require.Equal(t, encoding, stored.Encoding())
		assert.InDeltaSlice(t, values, stored.As(graph.Float32).Data, 0.05, "%s", encoding)

		lastTwo := stored.Slice(1, 3)
		assert.Equal(t, encoding, lastTwo.Encoding())
		assert.Equal(t, stored.Widen().Data[graph.MixBlock:], lastTwo.Widen().Data)

		lastTwo.Shape = param.Shape
		_, err := param.ReadStored(graph.WeightMap{"w": lastTwo})
		assert.Error(t, err, "a row of %s is missing", encoding)
	}
}
