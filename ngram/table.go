package ngram

import (
	"iter"
	"slices"
)

// A table counts, for each sequence of an index, its occurrences under each class. Most
// sequences have one class, so a row holds one cell and links to any others.
type table struct {
	rows     []row // by id
	overflow []cell
}

type row struct {
	total int64
	first cell
}

type cell struct {
	count int64
	class int32
	next  int32 // a place in overflow plus 1, or 0 in a row's last cell
}

// push appends v to list, doubling the capacity when it is full. Plain append grows a large slice
// by only a quarter, and so copies much more.
func push[T any](list []T, v T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, v)
}

// add adds amount to a sequence's count under a class, and reports whether that count is still at
// least 0.
func (t *table) add(at id, class int, amount int64) bool {
	for int(at) >= len(t.rows) {
		t.rows = push(t.rows, row{first: cell{class: int32(class)}})
	}
	t.rows[at].total += amount
	c := &t.rows[at].first
	for int(c.class) != class {
		next := c.next
		if next == 0 {
			next = int32(len(t.overflow) + 1)
			c.next = next // before the push, which may move c
			t.overflow = push(t.overflow, cell{class: int32(class)})
		}
		c = &t.overflow[next-1]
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

// byClass yields a sequence's counts that are not zero.
func (t *table) byClass(at id) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if t.total(at) == 0 {
			return
		}
		c := &t.rows[at].first
		for {
			if c.count != 0 && !yield(int(c.class), float64(c.count)) {
				return
			}
			if c.next == 0 {
				return
			}
			c = &t.overflow[c.next-1]
		}
	}
}

// dense returns a sequence's count for every class.
func (t *table) dense(at id, classes int) []float64 {
	counts := make([]float64, classes)
	for class, count := range t.byClass(at) {
		counts[class] = count
	}
	return counts
}
