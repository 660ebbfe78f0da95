package main

// A panelShape is what suits a processor's registers.
type panelShape struct {
	vectors  int // across a panel
	int8Rows int // in a full tile of the int8 kernel
}

// writeProducts writes the two matrix kernels. kernel.go describes their arguments.
func writeProducts(m machine, suffix string, shape panelShape) {
	const params = "rows int, x []float32, xStride int, panel []float32, steps int, y []float32, yStride, aheadStep int"
	float := tile{machine: m, vectors: shape.vectors, maxRows: 6}
	quantised := tile{machine: m, vectors: shape.vectors, maxRows: shape.int8Rows, int8: true}
	m.function("floatPanel"+suffix, params, float.product)
	m.function("int8Panel"+suffix, params, quantised.product)
}

// Scalars 0 to 5 point at a tile's rows of x.
const (
	count  scalar = 6 + iota // of a loop
	panel                    // the line being read
	offset                   // within a row of x
	ahead                    // what to prefetch next
	stride                   // of x
	rowsLeft
	result // the next row of y
)

// A tile is the few rows whose totals fit in registers.
type tile struct {
	machine
	vectors int // across a panel
	maxRows int
	int8    bool
}

func (t tile) total(row, column int) vector { return vector(row*t.vectors + column) }
func (t tile) free(i int) vector            { return vector(t.maxRows*t.vectors + i) }
func (t tile) bytes(vectors int) int        { return vectors * 4 * t.lanes() }

// header is the lines before a panel's weights: biases, scales, and what totals start from.
const header = 3

// product takes full tiles while it can, and then a smaller one for the rows that are left.
func (t tile) product() {
	t.param(rowsLeft, "rows")
	t.param(0, "x")
	t.param(result, "y")
	t.param(ahead, "panel")
	for range 4 { // to the panel's end, at four bytes a value
		t.stepByParam(ahead, "panel_len")
	}
	for rows := t.maxRows; rows > 0; rows-- {
		t.while(rowsLeft, rows, func() {
			t.multiply(rows)
			t.finish(rows)
		})
	}
}

// multiply leaves the products of some rows in the totals.
func (t tile) multiply(rows int) {
	t.param(stride, "xStride")
	t.param(panel, "panel")
	for row := range rows {
		if row > 0 {
			t.sum(scalar(row), scalar(row-1), stride)
		}
		for c := range t.vectors {
			if t.int8 {
				t.load(t.total(row, c), panel, t.bytes(2*t.vectors+c))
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
	weight := func(line, c int) vector { return t.free(line*t.vectors + c) }
	x := [2]vector{weight(lines, 0), weight(lines, 1)}
	t.loop(count, lines, func() {
		for i := range lines * t.vectors {
			t.load(t.free(i), panel, t.bytes(header*t.vectors+i))
		}
		for row := range rows {
			for line := range lines {
				t.splat(x[line], scalar(row), offset, 4*line)
			}
			for c := range t.vectors {
				if t.int8 {
					t.dot(t.total(row, c), x, [2]vector{weight(0, c), weight(1, c)})
				} else {
					t.do(mulAdd, t.total(row, c), x[0], weight(0, c))
				}
			}
		}
		t.step(panel, t.bytes(lines*t.vectors))
		t.step(offset, 4*lines)
		for range lines {
			t.prefetch(ahead)
			t.stepByParam(ahead, "aheadStep")
		}
	})
}

// finish adds the biases, after it has turned integer totals back into values.
func (t tile) finish(rows int) {
	rowScale, columnScales, y := t.free(0), t.free(1), t.free(2)
	t.param(panel, "panel")
	t.param(count, "yStride")
	for row := range rows {
		if t.int8 {
			t.splat(rowScale, scalar(row), offset, 0)
		}
		for c := range t.vectors {
			total := t.total(row, c)
			t.load(y, panel, t.bytes(c)) // the biases
			if t.int8 {
				t.load(columnScales, panel, t.bytes(t.vectors+c))
				t.do(toFloat, total, total, unused)
				t.do(mul, total, total, columnScales)
				t.do(mulAdd, y, total, rowScale)
			} else {
				t.do(add, y, y, total)
			}
			t.store(y, result, t.bytes(c))
		}
		t.sum(result, result, count)
	}
	t.sum(0, scalar(rows-1), stride) // the next tile's first row
}
