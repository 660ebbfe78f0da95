package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// A table takes a header and then rows, from CSV or a workbook.
type table struct {
	*recordParser
	layout *layout // nil until the header has come
	ragged bool    // rows may differ from the header in width, as a workbook's do
}

func newTable(f *file) *table { return &table{recordParser: newRecordParser(f)} }

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

func allBlank(cells []string) bool {
	for _, cell := range cells {
		if !isBlank(cell) {
			return false
		}
	}
	return true
}

// addCells handles one row of a table: the first that is not blank is the header, and the rest are
// records. It skips blank rows and repeats of the header.
func (t *table) addCells(cells []string, line int) error {
	if allBlank(cells) {
		return nil
	}
	for i, cell := range cells {
		cells[i] = unguardCell(cell)
	}
	if t.layout == nil {
		return t.setHeader(cells, line)
	}
	width := len(t.header)
	if t.ragged {
		cells = resize(cells, width)
	}
	if len(cells) < width || !allBlank(cells[width:]) {
		cause := fmt.Errorf("the row has %d cells and the header %d: put quotes around a cell with a separator or a line break", len(cells), width)
		return t.reject(line, cells, cause)
	}
	cells = cells[:width]
	if width > 1 && slices.Equal(cells, t.header) { // where files were joined
		return nil
	}
	return t.addRecord(t.layout, cells, line, "")
}

// resize returns the cells cut or padded to width. It copies them, so that a row that is kept does
// not hold on to the cells that were cut off.
func resize(cells []string, width int) []string {
	resized := make([]string, width)
	copy(resized, cells)
	return resized
}

// setHeader works out the table's layout from its header, ignoring blank cells at the end. At least
// one cell must not be blank.
func (t *table) setHeader(cells []string, line int) error {
	for isBlank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	l, err := newLayout(t.Columns, slices.Clone(cells))
	if !l.has(textRole) {
		return t.noHeaderError()
	}
	if err != nil {
		return t.errorAt(line, err)
	}
	t.layout = l
	t.header = l.names
	t.textColumn = l.roleColumns[textRole]
	return nil
}
