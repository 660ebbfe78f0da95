package turns

import (
	"context"
	"fmt"

	"github.com/erc/erc"
)

// Tokenising can take many times a text's size in memory, and a tokenizer cannot be stopped.
// These limits bound both, however many callers there are.
const (
	// shortBytes is the longest utterance that is read at once, on the caller's goroutine.
	// It never waits behind long ones.
	shortBytes = 4 << 10
	// readingBytes is the total size of the long utterances that a model reads at one time.
	// A larger one is read alone.
	readingBytes = 1 << 20
)

// readTarget reads the utterance that follows some earlier turns. It returns when ctx ends,
// even in the middle of a long text.
func (m *Model[T]) readTarget(ctx context.Context, earlier []*T, u erc.Utterance) (*Target[T], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	size := len(u.Speaker) + len(u.Text)
	if size <= shortBytes {
		return &Target[T]{Turn: m.network.read(u), Earlier: earlier}, nil
	}

	weight := int64(min(size, readingBytes))
	if err := m.reading.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	var turn *T
	done := make(chan error, 1)
	go func() {
		// The weight is held until the reading ends, even if the caller has gone.
		defer m.reading.Release(weight)
		defer func() {
			if cause := recover(); cause != nil { // no caller can guard this goroutine
				done <- fmt.Errorf("erc: panic while reading a turn: %v", cause)
			}
		}()
		turn = m.network.read(u)
		done <- nil
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return &Target[T]{Turn: turn, Earlier: earlier}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// A call reads no further ahead of the network than this many targets, or full batches.
const (
	readAheadTargets = 512
	readAheadBatches = 32
)

// A cursor reads the turns of some conversations, a part at a time.
type cursor[T any] struct {
	model         *Model[T]
	conversations []erc.Conversation // that are not yet started
	utterances    []erc.Utterance    // that are left of the current conversation
	earlier       []*T
}

// more reports whether there is a turn left. It moves on to the next conversation if need be.
func (c *cursor[T]) more() bool {
	for len(c.utterances) == 0 && len(c.conversations) > 0 {
		c.utterances = c.conversations[0].Utterances
		c.conversations = c.conversations[1:]
		c.earlier = nil
	}
	return len(c.utterances) > 0
}

// readAhead returns the next targets.
func (c *cursor[T]) readAhead(ctx context.Context) ([]*Target[T], error) {
	network := &c.model.network
	var targets []*Target[T]
	cost := 0
	for c.more() && len(targets) < readAheadTargets && cost < readAheadBatches*network.Budget {
		target, err := c.model.readTarget(ctx, c.earlier, c.utterances[0])
		if err != nil {
			return nil, err
		}
		c.utterances = c.utterances[1:]
		c.earlier = network.after(target)
		targets = append(targets, target)
		cost += network.Cost(target)
	}
	return targets, nil
}
