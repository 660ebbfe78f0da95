package tokenizer

import "unicode/utf8"

// A trie finds every key with which a text starts, a character at a time.
type trie struct {
	children map[edge]int32
	values   []int32 // of the key that ends at each node, or noValue
}

type edge struct {
	parent int32
	char   rune
}

const (
	root    int32 = 0
	noValue int32 = -1
)

// newTrie reserves room for about this many nodes.
func newTrie(nodes int) *trie {
	t := &trie{children: make(map[edge]int32, nodes), values: make([]int32, 1, nodes+1)}
	t.values[root] = noValue
	return t
}

func (t *trie) child(parent int32, char rune) (int32, bool) {
	node, ok := t.children[edge{parent: parent, char: char}]
	return node, ok
}

func (t *trie) insert(key []byte, value int32) {
	node := root
	for _, char := range string(key) {
		next, ok := t.child(node, char)
		if !ok {
			next = int32(len(t.values))
			t.values = append(t.values, noValue)
			t.children[edge{parent: node, char: char}] = next
		}
		node = next
	}
	t.values[node] = value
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
		if t.values[node] != noValue {
			value = t.values[node]
			length = i + utf8.RuneLen(char)
		}
	}
	return value, length
}
