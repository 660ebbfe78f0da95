package nearest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/internal/nearest"
)

func TestAnIndexRanksByAngleAndThenByPlace(t *testing.T) {
	vectors := graph.Matrix([]float32{
		30, 40,
		0, 0,
		1, 0,
		-2, 0,
		4, 0,
	}, 2)
	for _, b := range backends.All {
		x, err := nearest.NewIndex(t.Context(), b, vectors)
		require.NoError(t, err)
		hits, err := x.Search(t.Context(), graph.Matrix([]float32{1, 0, -1, 0}, 2), 2)
		require.NoError(t, err)
		assert.Equal(t, [][]erc.Hit{
			{{Index: 2, Score: 1}, {Index: 4, Score: 1}},
			{{Index: 3, Score: 1}, {Index: 1, Score: 0}},
		}, hits, b.Name())
		require.NoError(t, x.Close())
	}
}
