package tokenizer

import "unicode/utf8"

// A trie finds every key with which a text starts, a character at a time.
//
// It is one hash table with linear probing, and a node's number is its place there. A step
// therefore touches memory once, where a Go map would take several times as long.
type trie struct {
	nodes []trieNode
}

type trieNode struct {
	parent int32 // 0 in a free place
	char   rune
	value  int32 // of the key that ends here, or noValue
}

const (
	root    int32 = -1 // has no place in the table
	noValue int32 = -1
)

// newTrie returns an empty trie with room for keys of this many characters in all. It cannot grow.
func newTrie(chars int) *trie {
	const spare = 2 // place 0 is never used, and a search must end at a free place
	return &trie{nodes: make([]trieNode, chars+chars/4+spare)}
}

// child returns the node that char leads to from parent. If there is none, it returns the free
// place where that node would go.
func (t *trie) child(parent int32, char rune) (node int32, found bool) {
	const multiplier = 0x9E3779B97F4A7C15 // 2^64 over the golden ratio, which spreads keys evenly
	key := uint64(uint32(parent))<<21 | uint64(char)
	hash := key * multiplier >> 32
	places := len(t.nodes) - 1
	place := int(hash * uint64(places) >> 32) // scales the hash to the table
	for {
		place++
		n := &t.nodes[place]
		if n.parent == 0 {
			return int32(place), false
		}
		if n.parent == parent && n.char == char {
			return int32(place), true
		}
		if place == places {
			place = 0
		}
	}
}

func (t *trie) value(node int32) int32 { return t.nodes[node].value }

// insert stores value under key. It ignores an empty key, which no search could find.
func (t *trie) insert(key []byte, value int32) {
	node := root
	for _, char := range string(key) {
		next, found := t.child(node, char)
		if !found {
			t.nodes[next] = trieNode{parent: node, char: char, value: noValue}
		}
		node = next
	}
	if node != root {
		t.nodes[node].value = value
	}
}

// longestPrefix returns the value and the length in bytes of the longest key with
// which text starts. The length is 0 if there is none.
func (t *trie) longestPrefix(text string) (value int32, length int) {
	node := root
	for i, char := range text {
		next, ok := t.child(node, char)
		if !ok {
			break
		}
		node = next
		if t.value(node) != noValue {
			value = t.value(node)
			length = i + utf8.RuneLen(char)
		}
	}
	return value, length
}
