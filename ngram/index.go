package ngram

import (
	"hash/maphash"
	"math/bits"
	"strings"
)

// An id numbers a sequence of words in an index. It is negative for one that the
// index lacks.
type id = int32

// An index is a trie of word sequences. Beside n-grams it holds a model's other
// facts, as sequences that start with a marker such as <length>; no token of a text
// is written in angle brackets.
type index struct {
	words     map[string]id
	spellings []string
	nodes     []node // by id
	slots     []slot // a hash table of the nodes that have a prefix
}

// A node is a shorter sequence and one more word. A single word has the prefix -1,
// and for its word a place in the spellings.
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
	markUtterances // with the next two, a tag's number of utterances and moments of length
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

// bucket returns the marker for a number of tokens.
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
	w, spelling := id(len(x.nodes)), strings.Clone(spelling)
	x.words[spelling], x.nodes = w, append(x.nodes, node{-1, id(len(x.spellings))})
	x.spellings = append(x.spellings, spelling)
	return w
}

// extend returns the id of prefix followed by word, adding it if grow is set.
func (x *index) extend(prefix, word id, grow bool) id {
	if prefix < 0 || word < 0 {
		return -1
	}
	s := x.find(node{prefix, word})
	switch {
	case s.id != 0:
		return s.id
	case !grow:
		return -1
	}
	*s = slot{node{prefix, word}, id(len(x.nodes))}
	if x.nodes = push(x.nodes, s.node); 3*(len(x.nodes)-len(x.spellings)) > 2*len(x.slots) {
		x.rehash()
	}
	return id(len(x.nodes) - 1)
}

func (x *index) find(n node) *slot {
	hash := (uint64(n.prefix)<<32 | uint64(n.word)) * 0x9e3779b97f4a7c15
	for i := hash >> bits.LeadingZeros64(uint64(len(x.slots)-1)); ; i = (i + 1) & uint64(len(x.slots)-1) {
		if s := &x.slots[i]; s.id == 0 || s.node == n {
			return s
		}
	}
}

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

// parse is the inverse of phrase, and adds what is missing.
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
	return at > end && int(at) < len(markers)
}
