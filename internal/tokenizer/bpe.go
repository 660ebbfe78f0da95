package tokenizer

import (
	"container/heap"

	"github.com/sugarme/tokenizer/model/bpe"
)

// byteLevel is the tokenizer of BART and RoBERTa. The merge table comes from
// sugarme/tokenizer. Splitting and merging are done here, because that library breaks
// ties wrongly, takes quadratic time on long words and panics on invalid UTF-8.
type byteLevel struct {
	bytes  [256]int32
	merges bpe.Merges
}

func newByteLevel(v vocabulary, merges []string) (*Tokenizer, error) {
	table, err := bpe.CreateMerges(v, merges)
	if err != nil {
		return nil, err
	}
	t, missing := &byteLevel{merges: *table}, error(nil)
	// A printable byte stands for itself, and the rest for code points from 256 up.
	spare := rune(256)
	for b := range rune(256) {
		r := b
		if b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			r, spare = spare, spare+1
		}
		t.bytes[b] = v.id(string(r), &missing)
	}
	start, end := v.id("<s>", &missing), v.id("</s>", &missing)
	return &Tokenizer{Start: start, End: end, Size: v.size(), encode: t.encode}, missing
}

func (t *byteLevel) encode(text string) []int32 {
	ids := make([]int32, 0, len(text)/3+1)
	m := merger{table: t.merges}
	for text != "" {
		n := wordLength(text)
		m.symbols = m.symbols[:0]
		for i := range n {
			m.symbols = append(m.symbols, symbol{id: t.bytes[text[i]], before: i - 1, after: i + 1})
		}
		ids, text = m.merge(ids), text[n:]
	}
	return ids
}

// A symbol is a token in a word's linked list.
type symbol struct {
	id            int32 // -1 once it is merged into the one before
	before, after int
}

// A candidate is a merge of the symbol at a place with the next.
type candidate struct{ rank, place int }

// A merger is a heap of candidates, lowest rank first and then leftmost.
type merger struct {
	table   bpe.Merges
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
		if !ok || rule.Rank != c.rank {
			continue // a neighbour merged first
		}
		left := &m.symbols[c.place]
		right := &m.symbols[left.after]
		left.id, left.after, right.id = int32(rule.NewId), right.after, -1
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

func (m *merger) rule(place int) (bpe.PairVal, bool) {
	if place < 0 || m.symbols[place].after == len(m.symbols) {
		return bpe.PairVal{}, false
	}
	left := m.symbols[place]
	rule, ok := m.table[bpe.Pair{C1: int(left.id), C2: int(m.symbols[left.after].id)}]
	return rule, ok
}

func (m *merger) offer(place int) {
	if rule, ok := m.rule(place); ok {
		m.queue = append(m.queue, candidate{rule.Rank, place})
		heap.Fix(m, len(m.queue)-1) // heap.Push would allocate
	}
}

func (m *merger) Len() int      { return len(m.queue) }
func (m *merger) Swap(i, j int) { m.queue[i], m.queue[j] = m.queue[j], m.queue[i] }
func (m *merger) Push(c any)    { m.queue = append(m.queue, c.(candidate)) }
func (m *merger) Pop() any      { m.queue = m.queue[:len(m.queue)-1]; return nil }

func (m *merger) Less(i, j int) bool {
	a, b := m.queue[i], m.queue[j]
	return a.rank < b.rank || a.rank == b.rank && a.place < b.place
}
