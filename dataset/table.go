package dataset

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const separators = ",;\t|"

// A header is the row of column names.
type header struct {
	layout
	comma rune
	index int // among the lines that were searched
}

func newCSV(r io.Reader, comma rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord, c.TrimLeadingSpace, c.ReuseRecord = comma, -1, comma != '\t', true
	return c
}

// findHeader returns the first line with a text column and the most others that it knows, and
// any fault in that. It looks past a title, and tries the separators that spreadsheets use.
func (f *file) findHeader(head []string) (best header, fault error) {
	best.roles, _ = Columns{}.find(nil)
	for i, line := range head {
		for _, comma := range separators {
			names, _ := newCSV(strings.NewReader(line), comma).Read()
			if l, err := f.layout(names); l.roles[textRole] >= 0 && l.count() > best.count() && !startsTurn(line) {
				best, fault = header{l, comma, i}, err
			}
		}
	}
	return best, fault
}

// isTable takes a line with only a text column for a header, unless a transcript's message could have it.
func isTable(f *file, first string) bool {
	h, _ := f.findHeader(f.lines.head())
	return h.count() > 1 || h.count() == 1 && !startsTurn(first) && (h.index == 0 || !isSwitchboard(first))
}

func (f *file) noHeader() error {
	if f.Columns.Text != "" {
		return f.errorf(0, "none of its first %d rows is a header with the column %q", headerLines, f.Columns.Text)
	}
	return f.errorf(0, "none of its first %d rows is a header with a column called text, message or utterance: name one with --text-column", headerLines)
}

func parseTable(f *file) error {
	h, _ := f.findHeader(f.lines.head())
	if h.count() == 0 {
		return cmp.Or(f.lines.err, f.noHeader())
	}
	f.lines.skip(h.index)
	t := &table{records: newRecords(f)}

	// Another core splits the lines meanwhile.
	batches, stop := make(chan []record, 2), make(chan struct{})
	go func() {
		defer close(batches)
		for reader, more := newCSV(f.lines, h.comma), true; more; {
			var batch []record
			batch, more = splitSome(f.lines, reader)
			select {
			case batches <- batch:
			case <-stop:
				return
			}
		}
	}()
	var err error
	for batch := range batches {
		for i := 0; i < len(batch) && err == nil; i++ {
			if err = t.take(batch[i], h.comma); err != nil {
				close(stop)
			}
		}
	}
	return cmp.Or(err, f.lines.err)
}

// A record is cells, or lines whose quotes are not as CSV has them.
type record struct {
	cells      []string
	line, last int
	raw        string
	fault      error
}

func splitSome(l *lines, reader *csv.Reader) (batch []record, more bool) {
	const records, size = 512, 256 << 10
	batch = make([]record, 0, records)
	slab := make([]string, 0, 4*records)
	for read := 0; len(batch) < records && read < size; read += len(l.kept) {
		l.kept = l.kept[:0]
		before := l.number
		cells, err := reader.Read()
		if _, quoting := errors.AsType[*csv.ParseError](err); err != nil && !quoting {
			return batch, false
		}
		raw := bytes.TrimLeft(l.kept, "\n")
		slab = append(slab, cells...)
		r := record{cells: slices.Clip(slab[len(slab)-len(cells):]), line: before + 1 + len(l.kept) - len(raw), last: l.number, fault: err}
		if err != nil {
			r.raw = string(raw)
		}
		batch = append(batch, r)
	}
	return batch, true
}

// A table takes a header and then rows.
type table struct {
	*records
	layout *layout
	ragged bool // rows may leave out their last cells, as a workbook's do
}

// take reads quotes as text where they can be nothing else: within a cell that does not start
// with one, and in tab-separated lines that do not pair them.
func (t *table) take(r record, comma rune) error {
	if r.fault == nil {
		return t.add(r.cells, r.line)
	}
	if errors.Is(r.fault, csv.ErrBareQuote) {
		lazy := newCSV(strings.NewReader(r.raw), comma)
		lazy.LazyQuotes = true
		if cells, err := lazy.Read(); err == nil && !strings.HasSuffix(cells[len(cells)-1], "\n") {
			return t.add(cells, r.line)
		}
	}
	if comma != '\t' {
		return t.reject(&row{line: r.line}, fmt.Errorf("a quote that opens here is not closed properly by line %d: write a quote within quotes twice", r.last))
	}
	for text := range strings.Lines(r.raw) {
		if err := t.add(strings.Split(strings.TrimSuffix(text, "\n"), "\t"), r.line); err != nil {
			return err
		}
		r.line++
	}
	return nil
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(text string) bool { return strings.TrimSpace(text) != "" })
}

func (t *table) add(cells []string, line int) error {
	if isBlank(cells) {
		return nil
	}
	for i, text := range cells {
		cells[i] = unguardCell(text)
	}
	if t.layout == nil {
		for isBlank(cells[len(cells)-1:]) {
			cells = cells[:len(cells)-1]
		}
		l, err := t.file.layout(slices.Clone(cells))
		if l.roles[textRole] < 0 {
			return t.noHeader()
		}
		if t.layout, t.header, t.textColumn = &l, l.names, l.roles[textRole]; err != nil {
			return &ParseError{t.name, line, err}
		}
		return nil
	}
	width := len(t.header)
	if t.ragged {
		cells = append(cells, make([]string, max(0, width-len(cells)))...)
	}
	switch {
	case len(cells) < width || !t.ragged && !isBlank(cells[width:]):
		return t.reject(&row{line: line, cells: cells}, fmt.Errorf("the row has %d cells and the header %d: put quotes around a cell with a separator or a line break", len(cells), width))
	case width > 1 && slices.Equal(cells[:width], t.header): // where files were joined
		return nil
	}
	return t.records.add(t.layout, cells[:width], line, "")
}
