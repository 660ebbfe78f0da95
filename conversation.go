package erc

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
)

// Input past these limits fails with [ErrTooLarge].
const (
	MaxUtteranceBytes = 4 << 20   // speaker and text together
	MaxTurns          = 1_000_000 // in one Conversation; a Session on a Stepper has no limit
	MaxLabels         = 4096      // different labels in training data
)

// Check returns [ErrTooLarge] if u is past the limit.
func (u Utterance) Check() error {
	if size := len(u.Speaker) + len(u.Text); size > MaxUtteranceBytes {
		return fmt.Errorf("%w: an utterance of %d bytes, where the limit is %d; split it", ErrTooLarge, size, MaxUtteranceBytes)
	}
	return nil
}

// Check returns [ErrTooLarge] if c, or an utterance of it, is past the limit.
func (c Conversation) Check() error {
	if len(c.Utterances) > MaxTurns {
		return fmt.Errorf("%w: a conversation of %d turns, where the limit is %d; split it", ErrTooLarge, len(c.Utterances), MaxTurns)
	}
	for i, u := range c.Utterances {
		if err := u.Check(); err != nil {
			return fmt.Errorf("turn %d: %w", i+1, err)
		}
	}
	return nil
}

// Fingerprint is equal for conversations with the same texts, whatever their
// letter case, spacing, speakers and labels. Model folders store it.
func (c Conversation) Fingerprint() uint64 {
	h := fnv.New64a()
	for _, u := range c.Utterances {
		for word := range strings.FieldsSeq(strings.ToLower(u.Text)) {
			h.Write([]byte(word))
		}
		h.Write([]byte{'\n'})
	}
	return h.Sum64()
}

// Labelled reports whether any utterance has a gold label.
func (c Conversation) Labelled() bool {
	return slices.ContainsFunc(c.Utterances, func(u Utterance) bool { return u.Label != "" })
}

// CountLabels returns how many utterances have each gold label.
func CountLabels(conversations []Conversation) map[string]int {
	counts := map[string]int{}
	for _, c := range conversations {
		for _, u := range c.Utterances {
			if u.Label != "" {
				counts[u.Label]++
			}
		}
	}
	return counts
}
