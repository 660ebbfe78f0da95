// Package turns is what the neural models share. Each reads an utterance once into its own
// type T, and predicts from that turn and a bounded number of earlier ones.
package turns

import (
	"iter"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// A Target is a turn to classify.
type Target[T any] struct {
	Turn       *T
	Earlier    []*T // oldest first
	Past       bool // it is read only for later turns, and needs no prediction
	Prediction erc.Prediction
}

// A Reader makes targets, for training and inference alike.
type Reader[T any] struct {
	// Read tokenises an utterance. It never sees a label, and must be safe for concurrent use.
	Read func(erc.Utterance) *T
	// Remembered is how many earlier turns a target has at most.
	Remembered int
}

// Targets yields the index and target of each utterance of a conversation.
func (r Reader[T]) Targets(c erc.Conversation) iter.Seq2[int, *Target[T]] {
	return func(yield func(int, *Target[T]) bool) {
		var earlier []*T
		for i, u := range c.Utterances {
			target := &Target[T]{Turn: r.read(u), Earlier: earlier}
			earlier = r.after(target)
			if !yield(i, target) {
				return
			}
		}
	}
}

func (r Reader[T]) read(u erc.Utterance) *T {
	u.Speaker = strings.TrimSpace(u.Speaker)
	u.Label = ""
	return r.Read(u)
}

// after returns the earlier turns of the target that follows t.
func (r Reader[T]) after(t *Target[T]) []*T {
	return Last(append(slices.Clip(t.Earlier), t.Turn), r.Remembered)
}

// Last returns the end of a list, with at most n items.
func Last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
