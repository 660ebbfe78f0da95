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

// A tableWriter writes CSV in the order of the input's rows. A table keeps its own columns.
type tableWriter struct {
	view
	csv     *csv.Writer
	started bool
	columns []string // of the input, if it is a table
	file    string
	next    int              // the row of that file to write
	early   map[int][]string // rows that must wait for earlier ones
}

// A csv.Writer adopts so large a buffer, so flushing out is enough.
func newTableWriter(v view, out *bufio.Writer) *tableWriter {
	return &tableWriter{view: v, csv: csv.NewWriter(out), early: map[int][]string{}}
}

var usualColumns = []string{"conversation", "index", "id", "speaker", "text"}

// added returns what erc puts after the input's own cells.
func (t *tableWriter) added(file, label, confidence, fault string) []string {
	cells := []string{label, confidence}
	if t.columns != nil && t.several {
		cells = []string{file, label, confidence}
	}
	if t.keepGoing {
		cells = append(cells, fault)
	}
	return cells
}

// record drops the text if asked.
func (t *tableWriter) record(r dataset.Result, own, added []string) []string {
	text := len(usualColumns) - 1
	if t.columns != nil {
		text = r.TextColumn
	}
	if t.noText {
		own = slices.Delete(own, text, text+1)
	}
	own = append(own, added...)
	for i, text := range own {
		own[i] = dataset.GuardCell(text)
	}
	return own
}

// start writes the header, in which a column of the input gives way to one of erc's.
func (t *tableWriter) start(r dataset.Result) error {
	t.started, t.columns = true, r.Columns
	own, added := slices.Clone(usualColumns), t.added("file", "label", "confidence", "error")
	if t.columns != nil {
		own = slices.Clone(t.columns)
	}
	for i, name := range own {
		if slices.Contains(added, strings.ToLower(strings.TrimSpace(name))) {
			for own[i] = "input_" + name; slices.Contains(t.columns, own[i]); {
				own[i] = "input_" + own[i]
			}
		}
	}
	return t.csv.Write(t.record(r, own, added))
}

func (t *tableWriter) row(r dataset.Result, i int) []string {
	if r.Err != nil { // its cells may be in the wrong columns, the text among them
		own := make([]string, len(usualColumns))
		if t.columns != nil {
			own = make([]string, len(t.columns))
		}
		if !t.noText {
			copy(own, r.Rows[i].Cells)
		}
		return t.record(r, own, t.added(r.File, "", "", r.Err.Error()))
	}
	u, p, own := r.Utterances[i], r.Predictions[i], r.Rows[i].Cells
	if t.columns == nil {
		own = []string{r.ID, strconv.Itoa(r.Start + i), u.ID, u.Speaker, u.Text}
	}
	return t.record(r, own, t.added(r.File, p.Label, strconv.FormatFloat(p.Confidence, 'f', 4, 64), ""))
}

func (t *tableWriter) write(r dataset.Result) (err error) {
	if !t.started {
		err = t.start(r)
	} else if !slices.Equal(r.Columns, t.columns) {
		return fmt.Errorf("%s has other columns than the files before it: write their CSV one at a time, or use --output jsonl", r.File)
	}
	for i, row := range r.Rows {
		if row.Index < t.next || r.File != t.file { // a file has ended
			t.file, t.next = r.File, 0
		}
		t.early[row.Index] = t.row(r, i)
	}
	for cells := t.early[t.next]; cells != nil && err == nil; cells = t.early[t.next] {
		delete(t.early, t.next)
		t.next, err = t.next+1, t.csv.Write(cells)
	}
	return err
}
