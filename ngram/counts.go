package ngram

import (
	"iter"
	"slices"
)

// A table counts, for each sequence of an index, its occurrences under each tag. Most
// sequences have one tag, so a row holds one cell and links to any others.
type table struct {
	rows []row  // by id
	more []cell // a link is a place here plus 1, and 0 ends a list
}

type row struct {
	total int64
	cell
}

type cell struct {
	count     int64
	tag, link int32
}

// push is append, but doubles. On the largest slices append grows by a quarter, and
// so copies five times as much.
func push[T any](list []T, v T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, v)
}

// add changes a count, and reports whether it is still at least 0.
func (t *table) add(at id, tag int, amount int64) bool {
	for int(at) >= len(t.rows) {
		t.rows = push(t.rows, row{cell: cell{tag: int32(tag)}})
	}
	t.rows[at].total += amount
	c := &t.rows[at].cell
	for int(c.tag) != tag {
		link := c.link
		if link == 0 {
			link = int32(len(t.more) + 1)
			c.link = link
			t.more = push(t.more, cell{tag: int32(tag)})
		}
		c = &t.more[link-1]
	}
	c.count += amount
	return c.count >= 0
}

func (t *table) total(at id) int64 {
	if at < 0 || int(at) >= len(t.rows) {
		return 0
	}
	return t.rows[at].total
}

// byTag yields a sequence's counts that are not zero.
func (t *table) byTag(at id) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if t.total(at) == 0 {
			return
		}
		for c := &t.rows[at].cell; (c.count == 0 || yield(int(c.tag), float64(c.count))) && c.link != 0; {
			c = &t.more[c.link-1]
		}
	}
}

// dense returns a sequence's count for each of n tags.
func (t *table) dense(at id, n int) []float64 {
	counts := make([]float64, n)
	for tag, count := range t.byTag(at) {
		counts[tag] = count
	}
	return counts
}
