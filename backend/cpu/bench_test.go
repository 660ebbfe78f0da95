package cpu

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
)

// BenchmarkFeedForward has the shapes of MiniLM and BART-large, for one message and for many.
func BenchmarkFeedForward(b *testing.B) {
	const layers = 6
	for _, c := range []struct{ rows, width int }{{16, 384}, {512, 384}, {72, 1024}, {1152, 1024}} {
		s := nn.Root(new(graph.Builder))
		x := s.Floats("x", c.width)
		for i := range layers {
			x = s.In("out%d", i).NewLinear(s.In("in%d", i).NewLinear(x, 4*c.width).GELU(), c.width)
		}
		s.Entry("run", map[string]graph.Value{"y": x})
		p, err := s.Program()
		require.NoError(b, err)
		in := graph.Inputs{"x": graph.Matrix(make([]float32, c.rows*c.width), c.width)}
		for _, kind := range []string{"float32", "int8"} {
			b.Run(fmt.Sprintf("%s/%dx%d", kind, c.rows, c.width), func(b *testing.B) {
				r, err := Backend{}.Load(b.Context(), p, random(p, kind == "int8"))
				require.NoError(b, err)
				defer r.Close()
				for b.Loop() {
					_, err := r.Run(b.Context(), "run", in)
					require.NoError(b, err)
				}
				b.ReportMetric(float64(b.N*layers*16*c.rows*c.width*c.width)/float64(b.Elapsed().Nanoseconds()), "GOP/s")
			})
		}
	}
}
