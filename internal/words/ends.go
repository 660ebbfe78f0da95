package words

import (
	"slices"
	"strings"
)

// An Encoder turns text into a model's token ids.
type Encoder func(text string) []int32

// enough returns how many tokens to read in order to trust n of them. A cut changes only the
// tokens of the word that it falls in, and only those near it.
func enough(n int) int { return 2*n + 128 }

// usualTokenBytes is more than most tokens have, so the first part that is tried is nearly
// always long enough.
const usualTokenBytes = 8

// First returns the first n ids of a text, or all if it has fewer. It encodes little more of
// a long text than those need.
func First(encode Encoder, text string, n int) []int32 {
	for size := usualTokenBytes * enough(n); ; size *= 4 {
		ids := encode(text[:min(size, len(text))])
		if size >= len(text) || len(ids) >= enough(n) {
			return slices.Clone(ids[:min(n, len(ids))])
		}
	}
}

// Ends returns the ids of a text, or of more than 2n the first n and the last n. It encodes
// little more of a long text than those need.
func Ends(encode Encoder, text string, n int) []int32 {
	for size := usualTokenBytes * enough(n); ; size *= 4 {
		start := tailStart(text, size)
		ids := encode(text[start:])
		if start == 0 && len(ids) <= 2*n {
			return slices.Clone(ids)
		}
		if start == 0 {
			return append(slices.Clone(ids[:n]), ids[len(ids)-n:]...)
		}
		if len(ids) >= enough(n) {
			return append(First(encode, text, n), ids[len(ids)-n:]...)
		}
	}
}

// tailStart returns a place to cut text, with at least size bytes after it.
func tailStart(text string, size int) int {
	latest := len(text) - size
	if latest <= 0 {
		return 0
	}
	// The last tokens of a word like "hahaha…" depend on its length. Dropping a multiple of
	// every usual period from its start leaves them as they were.
	const period = 3 * 1024
	wordStart := strings.LastIndexAny(text[:latest], " \n") + 1
	return latest - (latest-wordStart)%period
}
