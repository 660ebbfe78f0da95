package tokenizer

import (
	"container/heap"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// byteBPE is the model of BART, RoBERTa and ModernBERT. It starts from a word's bytes,
// and merges neighbours in the order in which the merges were learnt.
type byteBPE struct {
	vocabulary
	byteIDs [256]int32
	merges  mergeTable
}

// checkBPE refuses the variants of BPE that these models do not use.
func (s *modelSettings) checkBPE() error {
	switch {
	case s.Dropout != 0:
		return notImplemented("BPE with dropout")
	case s.Prefix != "":
		return notImplemented("BPE with a continuing_subword_prefix")
	case s.Suffix != "":
		return notImplemented("BPE with an end_of_word_suffix")
	case s.IgnoreMerges:
		return notImplemented("BPE with ignore_merges")
	default:
		return nil
	}
}

func newBPE(s *modelSettings) (model, error) {
	if err := s.checkBPE(); err != nil {
		return nil, err
	}
	merges, err := newMergeTable(s.Vocabulary, s.Merges)
	if err != nil {
		return nil, err
	}
	m := &byteBPE{vocabulary: s.Vocabulary, merges: merges}
	for b, char := range byteCharacters() {
		id, ok := m.id(string(char))
		if !ok && occursInUTF8(byte(b)) {
			return nil, missingToken(string(char))
		}
		m.byteIDs[b] = id
	}
	return m, nil
}

// A mergeTable says what two neighbouring tokens become.
type mergeTable map[pair]merge

type pair struct{ left, right int32 }

type merge struct {
	rank int32 // the lowest is applied first
	id   int32
}

// newMergeTable indexes the rules by the ids of the two tokens that each joins. A rule's rank is
// its place in the list.
func newMergeTable(tokens vocabulary, rules []mergeRule) (mergeTable, error) {
	table := make(mergeTable, len(rules))
	for rank, rule := range rules {
		left, right, ok := strings.Cut(string(rule), " ")
		if !ok {
			return nil, fmt.Errorf("merge %d is not a pair of tokens", rank+1)
		}
		leftID, hasLeft := tokens.id(left)
		rightID, hasRight := tokens.id(right)
		if !hasLeft || !hasRight {
			continue // it can never apply
		}
		id, ok := tokens.id(left + right)
		if !ok {
			return nil, missingToken(left + right)
		}
		table[pair{left: leftID, right: rightID}] = merge{rank: int32(rank), id: id}
	}
	return table, nil
}

// byteCharacters returns how the vocabulary writes each byte. A printable byte stands
// for itself, and the rest take the code points from 256 up.
func byteCharacters() (chars [256]rune) {
	spare := rune(256)
	for b := range rune(256) {
		if unicode.IsPrint(b) && b != ' ' {
			chars[b] = b
		} else {
			chars[b] = spare
			spare++
		}
	}
	return chars
}

func occursInUTF8(b byte) bool { return b != 0xC0 && b != 0xC1 && b < 0xF5 }

func (m *byteBPE) unknown() int32 { return -1 }

// size returns one more than the highest id that a byte or a merge can give.
func (m *byteBPE) size() int {
	highest := slices.Max(m.byteIDs[:])
	for _, rule := range m.merges {
		highest = max(highest, rule.id)
	}
	return int(highest) + 1
}

// newWordEncoder returns an encoder that starts a word as a linked list of its bytes' tokens,
// and then merges neighbours.
func (m *byteBPE) newWordEncoder() wordEncoder {
	work := merger{table: m.merges}
	return func(ids []int32, word string) []int32 {
		work.symbols = slices.Grow(work.symbols[:0], len(word))
		for i := range len(word) {
			work.symbols = append(work.symbols, symbol{id: m.byteIDs[word[i]], before: i - 1, after: i + 1})
		}
		return work.merge(ids)
	}
}

// A symbol is a token in a word's linked list.
type symbol struct {
	id            int32 // -1 once it is merged into the one before
	before, after int
}

// A candidate is a merge of the symbol at a place with the next.
type candidate struct {
	rank  int32
	place int
}

// A merger is a heap of candidates, lowest rank first and then leftmost.
type merger struct {
	table   mergeTable
	symbols []symbol
	queue   []candidate
}

// merge applies every merge to the symbols, and appends what is left to ids.
func (m *merger) merge(ids []int32) []int32 {
	for place := range m.symbols {
		m.offer(place)
	}
	for len(m.queue) > 0 {
		c := m.queue[0]
		heap.Pop(m)
		rule, ok := m.rule(c.place)
		if !ok || rule.rank != c.rank {
			continue // a neighbour merged first
		}
		left := &m.symbols[c.place]
		right := &m.symbols[left.after]
		left.id = rule.id
		left.after = right.after
		right.id = -1
		if left.after < len(m.symbols) {
			m.symbols[left.after].before = c.place
		}
		m.offer(left.before)
		m.offer(c.place)
	}
	for place := 0; place < len(m.symbols); place = m.symbols[place].after {
		ids = append(ids, m.symbols[place].id)
	}
	return ids
}

// rule returns the merge, if there is one, of the symbol at a place with the next.
func (m *merger) rule(place int) (merge, bool) {
	if place < 0 || m.symbols[place].after == len(m.symbols) {
		return merge{}, false
	}
	left := m.symbols[place]
	rule, ok := m.table[pair{left: left.id, right: m.symbols[left.after].id}]
	return rule, ok
}

// offer queues the merge, if there is one, of the symbol at a place with the next.
func (m *merger) offer(place int) {
	if rule, ok := m.rule(place); ok {
		m.queue = append(m.queue, candidate{rank: rule.rank, place: place})
		heap.Fix(m, len(m.queue)-1) // heap.Push would allocate
	}
}

func (m *merger) Len() int      { return len(m.queue) }
func (m *merger) Swap(i, j int) { m.queue[i], m.queue[j] = m.queue[j], m.queue[i] }
func (m *merger) Push(c any)    { m.queue = append(m.queue, c.(candidate)) }

// Pop drops the last candidate. It returns nil to save an allocation: merge has already read the
// candidate.
func (m *merger) Pop() any {
	m.queue = m.queue[:len(m.queue)-1]
	return nil
}

func (m *merger) Less(i, j int) bool {
	a, b := m.queue[i], m.queue[j]
	if a.rank != b.rank {
		return a.rank < b.rank
	}
	return a.place < b.place
}
