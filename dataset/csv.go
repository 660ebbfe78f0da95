package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/erc/erc"
)

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	reader.ReuseRecord = true
	return reader
}

// parseTable finds the header of a CSV or TSV file, and emits the rows below it.
func parseTable(f *file) error {
	head := f.lines.head()
	h := f.findHeader(head)
	if h.knownColumns == 0 {
		if err := f.lines.headError(); err != nil {
			return err
		}
		if slices.ContainsFunc(head, hasTooManySeparators) {
			return f.errorAt(0, errTooManyColumns)
		}
		return f.noHeaderError()
	}
	f.lines.skip(h.index)

	// Another core splits the lines into cells meanwhile.
	splitter := newCSVSplitter(f, h.separator)
	batches := make(chan []csvRecord, 2)
	stop := make(chan struct{})
	go splitter.send(batches, stop)
	defer func() {
		close(stop)
		for range batches { //nolint:revive // wait until the splitter has let go of the file
		}
	}()

	t := newTable(f)
	for batch := range batches {
		for _, record := range batch {
			if err := t.addCSVRecord(record, h.separator); err != nil {
				return err
			}
		}
	}
	return splitter.source.err
}

// A csvRecord is the lines of one row, split into cells.
type csvRecord struct {
	cells     []string
	firstLine int
	lastLine  int
	lineFault error  // the fault of one of its lines; only with keepGoing
	quoteErr  error  // set if its quotes are not as CSV has them
	text      string // its lines, if quoteErr is set
}

// addCSVRecord adds a record to the table, or rejects it if it is malformed. Stray quotes are read
// as text where they can be nothing else: within a cell that does not start with one, and in
// tab-separated lines that do not pair them.
func (t *table) addCSVRecord(r csvRecord, separator rune) error {
	if r.lineFault != nil {
		if t.layout == nil { // no row can be read without the header
			return t.errorAt(r.firstLine, r.lineFault)
		}
		return t.reject(r.firstLine, r.cells, r.lineFault)
	}
	if r.quoteErr == nil {
		return t.addCells(r.cells, r.firstLine)
	}
	if errors.Is(r.quoteErr, csv.ErrBareQuote) {
		if cells, ok := splitWithBareQuotes(r.text, separator); ok {
			return t.addCells(cells, r.firstLine)
		}
	}
	if separator != '\t' {
		return t.reject(r.firstLine, nil, fmt.Errorf("a quote that opens here is not closed properly by line %d: write a quote within quotes twice", r.lastLine))
	}
	number := r.firstLine
	for text := range strings.Lines(r.text) {
		if strings.Count(text, "\t") >= MaxColumns {
			return t.errorAt(number, errTooManyColumns)
		}
		cells := strings.Split(strings.TrimSuffix(text, "\n"), "\t")
		if err := t.addCells(cells, number); err != nil {
			return err
		}
		number++
	}
	return nil
}

// splitWithBareQuotes splits a record into cells, taking stray quotes as text. It returns false if
// the record still cannot be read, or a quoted cell is left open.
func splitWithBareQuotes(text string, separator rune) (cells []string, ok bool) {
	reader := newCSVReader(strings.NewReader(text), separator)
	reader.LazyQuotes = true
	cells, err := reader.Read()
	if err != nil {
		return nil, false
	}
	leftOpen := strings.HasSuffix(cells[len(cells)-1], "\n")
	return cells, !leftOpen
}

// A csvSplitter turns lines into records.
type csvSplitter struct {
	source *csvSource
	reader *csv.Reader
}

func newCSVSplitter(f *file, separator rune) csvSplitter {
	source := &csvSource{file: f, separator: byte(separator)}
	return csvSplitter{source: source, reader: newCSVReader(source, separator)}
}

// send sends the records in batches, and closes the channel after the last or when told to stop.
func (s csvSplitter) send(batches chan<- []csvRecord, stop <-chan struct{}) {
	defer close(batches)
	for {
		batch, more := s.nextBatch()
		select {
		case batches <- batch:
		case <-stop:
			return
		}
		if !more {
			return
		}
	}
}

// nextBatch reads records until a batch is full. more is false if the file ended or reading failed.
func (s csvSplitter) nextBatch() (batch []csvRecord, more bool) {
	const batchRecords, batchBytes = 512, 256 << 10
	batch = make([]csvRecord, 0, batchRecords)
	allCells := make([]string, 0, 4*batchRecords) // one allocation for many records
	size := 0
	for len(batch) < batchRecords && size < batchBytes {
		s.source.startRecord()
		cells, err := s.reader.Read()
		if s.source.err != nil || errors.Is(err, io.EOF) {
			return batch, false
		}
		start := len(allCells)
		allCells = append(allCells, cells...)
		record := csvRecord{
			cells:     slices.Clip(allCells[start:]),
			firstLine: s.source.firstLine,
			lastLine:  s.source.file.lines.number,
			lineFault: s.source.lineFault,
			quoteErr:  err,
		}
		if err != nil {
			record.text = string(s.source.text)
		}
		batch = append(batch, record)
		size += len(s.source.text)
	}
	return batch, true
}

// A csvSource gives a csv.Reader one line at a time, so it knows which lines make up the
// record that is being read. It refuses a record that is past the limits.
type csvSource struct {
	file      *file
	separator byte
	err       error // why the file cannot be read to its end

	// These describe the record so far.
	text      []byte
	unread    []byte // the end of text
	firstLine int
	lineFault error
	counter   cellCounter
}

func (s *csvSource) startRecord() {
	s.text = s.text[:0]
	s.lineFault = nil
	s.counter = cellCounter{}
}

func (s *csvSource) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		more, err := s.addLine()
		if err != nil {
			s.err = err
			return 0, err
		}
		if !more {
			return 0, io.EOF
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// addLine appends the file's next line to the record for Read, and reports whether there was one.
// It fails if the record is too long or too wide, or on a bad line without keepGoing.
func (s *csvSource) addLine() (more bool, err error) {
	f := s.file
	var l line
	if len(s.text) == 0 {
		l, more = f.lines.nextFilled()
		s.firstLine = l.number
	} else {
		l, more = f.lines.next() // a blank line is part of a quoted cell
	}
	switch {
	case !more:
		return false, f.lines.err
	case l.fault != nil && !f.keepGoing:
		return false, f.errorAt(l.number, l.fault)
	case l.fault != nil:
		s.lineFault = l.fault
	case len(s.text) > MaxLineBytes:
		return false, f.errorf(s.firstLine, "%w: a row is longer than %d bytes; is a quote left open?", erc.ErrTooLarge, MaxLineBytes)
	}
	start := len(s.text)
	s.text = append(s.text, l.text...)
	s.text = append(s.text, '\n')
	s.unread = s.text[start:]
	if len(s.text) > MaxColumns && s.counter.count(s.text, s.separator) > MaxColumns {
		return false, f.errorAt(s.firstLine, errTooManyColumns)
	}
	return true, nil
}

// A cellCounter counts a record's cells before package csv spends some 40 bytes on each.
type cellCounter struct {
	counted    int // bytes
	separators int
	inQuotes   bool
	inBareText bool // the cell did not start with a quote, so a quote in it is text
}

// count returns how many cells the record has so far. It takes the whole record each time, but
// scans only the bytes added since the last call.
func (c *cellCounter) count(record []byte, separator byte) int {
	for _, b := range record[c.counted:] {
		switch {
		case b == '"' && !c.inBareText:
			c.inQuotes = !c.inQuotes
		case c.inQuotes:
		case b == separator:
			c.separators++
			c.inBareText = false
		case b != ' ':
			c.inBareText = true
		}
	}
	c.counted = len(record)
	return c.separators + 1
}
