// Package turns is what the neural models share: each reads an utterance once into
// its own type T, and predicts from that and a bounded number of earlier ones.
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
	Read       func(erc.Utterance) *T // never sees a label
	Remembered int                    // how many earlier turns a target has at most
}

// Targets yields the index and target of each utterance of a conversation.
func (r Reader[T]) Targets(c erc.Conversation) iter.Seq2[int, *Target[T]] {
	return func(yield func(int, *Target[T]) bool) {
		var earlier []*T
		for i, u := range c.Utterances {
			t := r.target(earlier, u)
			if earlier = r.after(t); !yield(i, t) {
				return
			}
		}
	}
}

func (r Reader[T]) target(earlier []*T, u erc.Utterance) *Target[T] {
	u.Speaker, u.Label = strings.TrimSpace(u.Speaker), ""
	return &Target[T]{Turn: r.Read(u), Earlier: earlier}
}

// after returns the earlier turns of the target that follows t.
func (r Reader[T]) after(t *Target[T]) []*T {
	return Last(append(slices.Clip(t.Earlier), t.Turn), r.Remembered)
}

// Last returns the end of a list, with at most n items.
func Last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
