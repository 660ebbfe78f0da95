package main

// tiles writes the two matrix kernels, for panels that are this many vectors wide.
// kernel.go describes their arguments.
func tiles(m machine, suffix string, wide, int8Rows int) {
	const params = "rows int, x []float32, xStride int, panel []float32, steps int, y []float32, yStride, aheadStep int"
	for _, t := range []tile{{m, "floatPanel", wide, 6, false}, {m, "int8Panel", wide, int8Rows, true}} {
		m.function(t.name+suffix, params, func() {
			m.param(left, "rows")
			m.param(0, "x")
			m.param(result, "y")
			m.param(ahead, "panel")
			for range 4 { // the bytes of a value
				m.stepByParam(ahead, "panel_len")
			}
			for rows := t.most; rows > 0; rows-- {
				m.while(left, rows, func() { t.multiply(rows); t.finish(rows) })
			}
		})
	}
}

// Scalars 0 to 5 point at a tile's rows of x.
const (
	count scalar = 6 + iota
	panel
	offset // within a row of x
	ahead
	stride
	left // rows
	result
)

// A tile is the few rows whose totals fit in registers.
type tile struct {
	machine
	name       string
	wide, most int
	int8       bool
}

func (t tile) total(row, column int) vector { return vector(row*t.wide + column) }
func (t tile) free(i int) vector            { return vector(t.most*t.wide + i) }
func (t tile) bytes(vectors int) int        { return vectors * 4 * t.lanes() }

// header is the lines before a panel's weights: biases, scales, and what totals start from.
const header = 3

func (t tile) multiply(rows int) {
	t.param(stride, "xStride")
	t.param(panel, "panel")
	for row := range rows {
		if row > 0 {
			t.sum(scalar(row), scalar(row-1), stride)
		}
		for c := range t.wide {
			if t.int8 {
				t.load(t.total(row, c), panel, t.bytes(2*t.wide+c))
			} else {
				t.constant(t.total(row, c), 0)
			}
		}
	}
	t.param(count, "steps")
	t.set(offset, 0)
	lines := 1 // of the panel, in one round of the loop
	if t.int8 {
		lines = 2
	}
	weight := func(line, c int) vector { return t.free(line*t.wide + c) }
	x := [2]vector{weight(lines, 0), weight(lines, 1)}
	t.loop(count, lines, func() {
		for i := range lines * t.wide {
			t.load(t.free(i), panel, t.bytes(header*t.wide+i))
		}
		for row := range rows {
			for line := range lines {
				t.splat(x[line], scalar(row), offset, 4*line)
			}
			for c := range t.wide {
				if t.int8 {
					t.dot(t.total(row, c), x, [2]vector{weight(0, c), weight(1, c)})
				} else {
					t.do(mulAdd, t.total(row, c), x[0], weight(0, c))
				}
			}
		}
		t.step(panel, t.bytes(lines*t.wide))
		t.step(offset, 4*lines)
		for range lines {
			t.prefetch(ahead)
			t.stepByParam(ahead, "aheadStep")
		}
	})
}

// finish adds the biases, after it has turned integer totals back into values.
func (t tile) finish(rows int) {
	step, column, y := t.free(0), t.free(1), t.free(2)
	t.param(panel, "panel")
	t.param(count, "yStride")
	for row := range rows {
		if t.int8 {
			t.splat(step, scalar(row), offset, 0)
		}
		for c := range t.wide {
			total := t.total(row, c)
			if t.load(y, panel, t.bytes(c)); t.int8 {
				t.load(column, panel, t.bytes(t.wide+c))
				t.do(toFloat, total, total, 0)
				t.do(mul, total, total, column)
				t.do(mulAdd, y, total, step)
			} else {
				t.do(add, y, y, total)
			}
			t.store(y, result, t.bytes(c))
		}
		t.sum(result, result, count)
	}
	t.sum(0, scalar(rows-1), stride)
}
