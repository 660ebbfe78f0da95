package turns

import "slices"

// Windows cuts ids into nearly equal parts of at most size. If that makes more than most
// parts, it keeps that many, spread evenly from the first to the last.
func Windows(ids []int32, size, most int) [][]int32 {
	parts := max(1, (len(ids)+size-1)/size)
	kept := make([][]int32, min(parts, most))
	for i := range kept {
		part := i * (parts - 1) / max(1, len(kept)-1)
		start := part * len(ids) / parts
		end := (part + 1) * len(ids) / parts
		kept[i] = slices.Clone(ids[start:end]) // a copy, so that the dropped parts are freed
	}
	return kept
}
