package ngram

import (
	"iter"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/normalise"
	"github.com/erc/erc/internal/words"
)

// A turn is a tokenised utterance. The zero value stands before a conversation's first.
type turn struct {
	speaker string
	tokens  []id  // from <s> to </s>
	private []int // the places among its words of e-mail addresses and long numbers, if it is being learnt
}

// A pair is all that a prediction depends on.
type pair struct {
	before, now  turn
	conversation int32 // its number, if Train is learning it
}

// read tokenises an utterance. If it is to be learnt, the index grows to hold its words.
func (m *Model) read(u erc.Utterance, learn bool) turn {
	text := u.Text
	if m.computation.Sampled {
		text = normalise.Sample(text)
	}
	tokens := make([]id, 0, len(text)/4+4)
	tokens = append(tokens, start)
	for word := range words.All(text) {
		tokens = append(tokens, m.index.word(word, learn))
	}
	t := turn{speaker: strings.TrimSpace(u.Speaker), tokens: append(tokens, end)}
	if learn {
		t.private = words.Private(text)
	}
	return t
}

// pair reads u and the turn before it, which is nil for a conversation's first.
func (m *Model) pair(before *erc.Utterance, u erc.Utterance, learn bool) pair {
	p := pair{now: m.read(u, learn)}
	if before != nil {
		p.before = m.read(*before, learn)
	}
	return p
}

// words returns the tokens between <s> and </s>.
func (t turn) words() []id {
	if t.tokens == nil {
		return nil
	}
	return t.tokens[1 : len(t.tokens)-1]
}

// firstWord returns the turn's first word, or </s> if it has none.
func (t turn) firstWord() id { return t.tokens[1] }

// lastWord returns the turn's last word, or <s> if it has none.
func (t turn) lastWord() id { return t.tokens[len(t.tokens)-2] }

func (t turn) hasPrivate() bool { return len(t.private) > 0 }

// redacted returns a copy of t with each private word replaced by missing, so that no sequence
// built from it holds one.
func (t turn) redacted() turn {
	r := turn{speaker: t.speaker, tokens: slices.Clone(t.tokens)}
	for _, place := range t.private {
		r.words()[place] = missing
	}
	return r
}

// usualNGrams is enough room for the n-grams of most turns.
const usualNGrams = 256

// appendNGrams appends the id of each n-gram, which is negative if the index lacks it. All
// those of one token come first, then all of two, and so on. In that order the look-ups do
// not wait for one another.
func (x *index) appendNGrams(list []id, t turn, order int, grow bool) []id {
	shorter := len(list) // where the n-grams with one token fewer start
	list = append(list, t.tokens...)
	for n := 2; n <= min(order, len(t.tokens)); n++ {
		next := len(list)
		for i, word := range t.tokens[n-1:] {
			list = append(list, x.extend(list[shorter+i], word, grow))
		}
		shorter = next
	}
	return list
}

// indexed yields the length and the id of each of a turn's n-grams that the index has.
func (x *index) indexed(t turn, order int) iter.Seq2[int, id] {
	return func(yield func(int, id) bool) {
		rest := x.appendNGrams(make([]id, 0, usualNGrams), t, order, false)
		for n := 1; len(rest) > 0; n++ {
			count := len(t.tokens) - n + 1
			for _, at := range rest[:count] {
				if at >= 0 && !yield(n, at) {
					return
				}
			}
			rest = rest[count:]
		}
	}
}

// appendRepeated appends the words of the turn before that this turn has too.
func (p pair) appendRepeated(list []id) []id {
	now := p.now.words()
	has := func(word id) bool { return slices.Contains(now, word) }
	if len(now) > 100 { // scanning would be quadratic
		now = slices.Sorted(slices.Values(now))
		has = func(word id) bool {
			_, found := slices.BinarySearch(now, word)
			return found
		}
	}
	for _, word := range p.before.words() {
		if has(word) {
			list = append(list, word)
		}
	}
	return list
}
