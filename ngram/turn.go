package ngram

import (
	"iter"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/words"
)

// A turn is a tokenised utterance. The zero value stands before a conversation's first.
type turn struct {
	speaker string
	tokens  []id // from <s> to </s>
}

// A pair is all that a prediction depends on.
type pair struct{ before, now turn }

func (x *index) read(u erc.Utterance, grow bool) turn {
	tokens := append(make([]id, 0, len(u.Text)/4+4), start)
	for w := range words.All(u.Text) {
		tokens = append(tokens, x.word(w, grow))
	}
	return turn{strings.TrimSpace(u.Speaker), append(tokens, end)}
}

// pairs yields each utterance of a conversation with the one before it.
func (x *index) pairs(c erc.Conversation, grow bool) iter.Seq2[erc.Utterance, pair] {
	return func(yield func(erc.Utterance, pair) bool) {
		var p pair
		for _, u := range c.Utterances {
			if p = (pair{p.now, x.read(u, grow)}); !yield(u, p) {
				return
			}
		}
	}
}

// words returns the tokens between <s> and </s>.
func (t turn) words() []id {
	if t.tokens == nil {
		return nil
	}
	return t.tokens[1 : len(t.tokens)-1]
}

// ngrams appends the id of each n-gram, which is negative if the index lacks it: all
// those of one token, then all of two, and so on. In that order the look-ups do not
// wait for one another.
func (x *index) ngrams(to []id, t turn, order int, grow bool) []id {
	to = append(to, t.tokens...)
	for n := 2; n <= min(order, len(t.tokens)); n++ {
		shorter := len(to) - (len(t.tokens) - n + 2)
		for i, w := range t.tokens[n-1:] {
			to = append(to, x.extend(to[shorter+i], w, grow))
		}
	}
	return to
}

// known yields the length and the id of each n-gram that the index has.
func (x *index) known(t turn, order int) iter.Seq2[int, id] {
	return func(yield func(int, id) bool) {
		n, left := 1, len(t.tokens)
		for _, at := range x.ngrams(make([]id, 0, 256), t, order, false) {
			if at >= 0 && !yield(n, at) {
				return
			}
			if left--; left == 0 {
				n, left = n+1, len(t.tokens)-n
			}
		}
	}
}

// repeated appends the words of the turn before that this turn has too.
func (p pair) repeated(to []id) []id {
	now := p.now.words()
	has := func(w id) bool { return slices.Contains(now, w) }
	if len(now) > 100 {
		now = slices.Sorted(slices.Values(now))
		has = func(w id) bool { _, ok := slices.BinarySearch(now, w); return ok }
	}
	for _, w := range p.before.words() {
		if has(w) {
			to = append(to, w)
		}
	}
	return to
}
