package turns_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/turns"
)

func TestWindowsKeepBothEndsAndStayBounded(t *testing.T) {
	const maxWindows = 32
	fixture.Property(t, func(t *rapid.T) {
		size, ids := rapid.IntRange(1, 9).Draw(t, "size"), make([]int32, rapid.IntRange(1, 600).Draw(t, "tokens"))
		for i := range ids {
			ids[i] = int32(i)
		}
		parts := turns.Windows(ids, size, maxWindows)
		kept := slices.Concat(parts...)
		require.LessOrEqual(t, len(parts), maxWindows)
		require.LessOrEqual(t, len(slices.MaxFunc(parts, func(a, b []int32) int { return len(a) - len(b) })), size)
		require.Equal(t, []int32{0, ids[len(ids)-1]}, []int32{kept[0], kept[len(kept)-1]})
		if len(ids) <= size*maxWindows {
			require.Equal(t, ids, kept)
		}
	})
}
