package cli

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/erc/erc/dataset"
)

// A csvWriter writes a row for each of the input's rows, in the same order. A row has the
// input's cells, and then the cells that erc adds.
type csvWriter struct {
	outputFlags
	out          *csv.Writer
	severalFiles bool

	started    bool     // the header has been written
	isTable    bool     // the input has columns of its own
	columns    []string // those columns, or else defaultColumns
	textColumn int      // among those

	// Results come by conversation, so a row can arrive before one that precedes it in the file.
	file    string
	next    int              // the index in that file of the next row to write
	waiting map[int][]string // the rows that have arrived early, by index
}

// defaultColumns stand for the input's own, if it is not a table.
var defaultColumns = []string{"conversation", "index", "id", "speaker", "text"}

// addedCells are what erc puts after the input's own cells.
type addedCells struct {
	file, label, confidence, err string
}

var addedColumns = addedCells{file: "file", label: "label", confidence: "confidence", err: "error"}

// newCSVWriter returns a writer of CSV rows to out. Only out needs flushing, since a csv.Writer
// writes straight into a bufio.Writer of at least the default size.
func newCSVWriter(out *bufio.Writer, flags outputFlags, severalFiles bool) *csvWriter {
	return &csvWriter{
		outputFlags:  flags,
		out:          csv.NewWriter(out),
		severalFiles: severalFiles,
		waiting:      map[int][]string{},
	}
}

// write queues a result's rows, and writes those that are next in their file's order. The first
// result decides the header, and a later one with other columns is an error.
func (w *csvWriter) write(r dataset.Result) error {
	if !w.started {
		if err := w.writeHeader(r); err != nil {
			return err
		}
	}
	if !w.hasSameColumns(r) {
		return fmt.Errorf("%s has other columns than the files before it: write their CSV one at a time, or use --output jsonl", r.File)
	}
	for i, row := range r.Rows {
		// An index that goes back means that the same file has been named twice.
		if r.File != w.file || row.Index < w.next {
			w.file = r.File
			w.next = 0
		}
		if r.Err != nil {
			w.waiting[row.Index] = w.errorRow(r, row)
		} else {
			w.waiting[row.Index] = w.labelledRow(r, i)
		}
	}
	return w.writeReadyRows()
}

func (w *csvWriter) hasSameColumns(r dataset.Result) bool {
	if !w.isTable {
		return len(r.Columns) == 0
	}
	return slices.Equal(r.Columns, w.columns)
}

// writeReadyRows writes the waiting rows, up to the first that has not arrived.
func (w *csvWriter) writeReadyRows() error {
	for {
		cells, ok := w.waiting[w.next]
		if !ok {
			return nil
		}
		if err := w.out.Write(cells); err != nil {
			return err
		}
		delete(w.waiting, w.next)
		w.next++
	}
}

// writeHeader sets the output's columns from the first result, and writes their names.
func (w *csvWriter) writeHeader(first dataset.Result) error {
	w.started = true
	w.isTable = first.Columns != nil
	if w.isTable {
		w.columns = first.Columns
		w.textColumn = first.TextColumn
	} else {
		w.columns = defaultColumns
		w.textColumn = slices.Index(defaultColumns, "text")
	}
	header := make([]string, len(w.columns))
	for i, name := range w.columns {
		header[i] = w.outputName(name)
	}
	return w.out.Write(w.join(header, addedColumns))
}

// outputName returns the heading for one of the input's columns: its own name, with "input_" in
// front if that clashes with a column that erc adds.
func (w *csvWriter) outputName(column string) string {
	if !slices.Contains(w.wanted(addedColumns), strings.ToLower(strings.TrimSpace(column))) {
		return column
	}
	name := "input_" + column
	for slices.Contains(w.columns, name) {
		name = "input_" + name
	}
	return name
}

// labelledRow returns the output row for a result's i'th utterance, with its label and confidence.
func (w *csvWriter) labelledRow(r dataset.Result, i int) []string {
	input := r.Rows[i].Cells
	if !w.isTable {
		u := r.Utterances[i]
		input = []string{r.ID, strconv.Itoa(r.Start + i), u.ID, u.Speaker, u.Text}
	}
	p := r.Predictions[i]
	confidence := strconv.FormatFloat(p.Confidence, 'f', 4, 64)
	return w.join(input, addedCells{file: r.File, label: p.Label, confidence: confidence})
}

// errorRow returns the output row for a bad input row, with an error in place of a label.
func (w *csvWriter) errorRow(r dataset.Result, row dataset.Row) []string {
	input := make([]string, len(w.columns))
	// A bad row's text may be in any of its cells, so --no-text leaves them all empty.
	if !w.noText {
		copy(input, row.Cells)
	}
	return w.join(input, addedCells{file: r.File, err: describeError(r.Err)})
}

// wanted lists the added cells that this output has columns for.
func (w *csvWriter) wanted(added addedCells) []string {
	var cells []string
	if w.isTable && w.severalFiles {
		cells = append(cells, added.file)
	}
	cells = append(cells, added.label, added.confidence)
	if w.keepGoing {
		cells = append(cells, added.err)
	}
	return cells
}

// join returns an output row: the input's cells, less the text under --no-text, and then the added
// ones. Each cell is escaped so that a spreadsheet cannot run it as a formula.
func (w *csvWriter) join(input []string, added addedCells) []string {
	cells := slices.Concat(input, w.wanted(added))
	if w.noText {
		cells = slices.Delete(cells, w.textColumn, w.textColumn+1)
	}
	for i, cell := range cells {
		cells[i] = dataset.GuardCell(cell)
	}
	return cells
}
