package ngram

import (
	"hash/maphash"
	"math/bits"
	"strings"
)

// An id numbers a sequence of words in an index. It is negative for one that the
// index lacks.
type id = int32

// missing stands for any sequence that the index lacks.
const missing id = -1

// An index is a trie of word sequences. Beside n-grams it holds a model's other
// facts, as sequences that start with a marker such as <length>; no token of a text
// is written in angle brackets.
type index struct {
	words     map[string]id
	spellings []string
	nodes     []node // by id
	slots     []slot // a hash table of the nodes that have a prefix
}

// A node is a shorter sequence and one more word. A single word has no prefix,
// and its word is a place in the spellings.
type node struct{ prefix, word id }

// A slot is empty while its id is 0, which is a single word's. The table is written
// out here because training spends half its time in it, and a map is twice as slow.
type slot struct {
	node
	id id
}

// The markers, which are the first words of every index.
const (
	start id = iota
	end
	markUtterances // with the next two, a class's number of utterances and moments of length
	markTokens
	markSquares
	markLength
	markRepeated
	markDropped
	markNoSpeaker // there is no turn before
	markSameSpeaker
	markOtherSpeaker
	markFirst
	markLast
	markEdges
	markSaid
	markShared
	firstBucket // followed by the other buckets of length
)

var markers = strings.Fields(`<s> </s> <utterances> <tokens> <squares> <length> <repeated> <dropped>
	<first-turn> <same-speaker> <other-speaker> <began> <ended> <edges> <said> <shared>
	<0> <1> <2> <3> <4> <5-6> <7-10> <11-18> <19-34> <35+>`)

func isMarker(at id) bool { return int(at) < len(markers) }

// bucket returns the marker for a number of tokens. Past 4, each bucket is twice as wide as the last.
func bucket(n int) id {
	if n > 4 {
		n = min(9, 3+bits.Len(uint(n-3)))
	}
	return firstBucket + id(n)
}

func newIndex() *index {
	x := &index{words: map[string]id{}, slots: make([]slot, 1<<10)}
	for _, marker := range markers {
		x.word(marker, true)
	}
	return x
}

var unknownSeed = maphash.MakeSeed()

// word returns a word's id. An unknown one is added if grow is set, and otherwise gets
// a negative hash, so that it can still be seen to repeat.
func (x *index) word(spelling string, grow bool) id {
	if w, ok := x.words[spelling]; ok {
		return w
	}
	if !grow {
		return ^id(maphash.String(unknownSeed, spelling) >> 33)
	}
	spelling = strings.Clone(spelling) // so as not to keep its whole text
	w := id(len(x.nodes))
	x.words[spelling] = w
	x.nodes = append(x.nodes, node{prefix: missing, word: id(len(x.spellings))})
	x.spellings = append(x.spellings, spelling)
	return w
}

// extend returns the id of prefix followed by word, adding it if grow is set.
func (x *index) extend(prefix, word id, grow bool) id {
	if prefix < 0 || word < 0 {
		return missing
	}
	n := node{prefix: prefix, word: word}
	s := x.find(n)
	if s.id != 0 {
		return s.id
	}
	if !grow {
		return missing
	}
	added := id(len(x.nodes))
	*s = slot{node: n, id: added}
	x.nodes = push(x.nodes, n)
	usedSlots := len(x.nodes) - len(x.spellings)
	if 3*usedSlots > 2*len(x.slots) {
		x.rehash()
	}
	return added
}

// find returns the slot that holds n, or the empty one where it belongs.
func (x *index) find(n node) *slot {
	const goldenRatio = 0x9e3779b97f4a7c15 // Fibonacci hashing, whose high bits are the good ones
	hash := (uint64(n.prefix)<<32 | uint64(n.word)) * goldenRatio
	mask := uint64(len(x.slots) - 1)
	for i := hash >> bits.LeadingZeros64(mask); ; i = (i + 1) & mask {
		s := &x.slots[i]
		if s.id == 0 || s.node == n {
			return s
		}
	}
}

// rehash doubles the hash table.
func (x *index) rehash() {
	old := x.slots
	x.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.id != 0 {
			*x.find(s.node) = s
		}
	}
}

// path returns the id of a sequence of words.
func (x *index) path(grow bool, sequence ...id) id {
	at := sequence[0]
	for _, w := range sequence[1:] {
		at = x.extend(at, w, grow)
	}
	return at
}

// phrase returns a sequence's words, with spaces between.
func (x *index) phrase(at id) string {
	n := x.nodes[at]
	if n.prefix < 0 {
		return x.spellings[n.word]
	}
	return x.phrase(n.prefix) + " " + x.phrase(n.word)
}

// parse returns the id of a phrase of space-separated words, adding it if the index lacks it.
func (x *index) parse(phrase string) id {
	var sequence []id
	for w := range strings.SplitSeq(phrase, " ") {
		sequence = append(sequence, x.word(w, true))
	}
	return x.path(true, sequence...)
}

// isFact reports whether a sequence is one of a model's other facts, and not an n-gram.
func (x *index) isFact(at id) bool {
	for x.nodes[at].prefix >= 0 {
		at = x.nodes[at].prefix
	}
	return isMarker(at) && at != start && at != end
}

// hasText reports whether a sequence holds a word of some text, and not only markers.
func (x *index) hasText(at id) bool {
	for x.nodes[at].prefix >= 0 {
		if !isMarker(x.nodes[at].word) {
			return true
		}
		at = x.nodes[at].prefix
	}
	return !isMarker(at)
}
