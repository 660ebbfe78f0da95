package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/erc/erc"
)

// MaxWorkbookBytes is the most that an xlsx file may unpack to, and the most text that its
// cells may hold. More fails with [erc.ErrTooLarge].
const MaxWorkbookBytes = 256 << 20

// A file stores no empty cells, but reading a row makes one for each column up to its last.
// So a workbook may have only this many cells, and this many more for each that is filled.
const (
	freeCells          = 1 << 22
	cellsPerFilledCell = 256
)

var (
	errWorkbookTooLarge = fmt.Errorf("%w: it unpacks to more than %d bytes; save the sheet as CSV", erc.ErrTooLarge, MaxWorkbookBytes)
	errWorkbookTooEmpty = fmt.Errorf("%w: the rows are very wide and nearly empty; delete the cells far to the right of the table", erc.ErrTooLarge)
)

// A workbook is an open xlsx file, and the cost of what has been read from it.
type workbook struct {
	*file
	book        *excelize.File
	cells       int64 // with the empty ones
	filledCells int64
	textBytes   int64
}

func parseWorkbook(f *file) error {
	book, err := openWorkbook(f.binary)
	if err != nil {
		return f.errorAt(0, err)
	}
	defer book.Close()
	w := &workbook{file: f, book: book}
	sheet, headerRow, err := w.chooseSheet()
	if err != nil {
		return err
	}
	return w.readSheet(sheet, headerRow)
}

func damaged(err error) error { return fmt.Errorf("the workbook is damaged: %w", err) }

// openWorkbook reads an xlsx file into memory and opens it, after checking that it is within
// MaxWorkbookBytes both packed and unpacked.
func openWorkbook(r io.Reader) (*excelize.File, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxWorkbookBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxWorkbookBytes {
		return nil, errWorkbookTooLarge
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	// Package zip holds each member to its stated size. A float's sum cannot overflow.
	var unpacked float64
	for _, member := range archive.File {
		unpacked += float64(member.UncompressedSize64)
	}
	if unpacked > MaxWorkbookBytes {
		return nil, errWorkbookTooLarge
	}
	if !slices.ContainsFunc(archive.File, func(member *zip.File) bool { return strings.HasPrefix(member.Name, "xl") }) {
		return nil, errors.New("this zip file is no xlsx workbook: unpack it, or save it as CSV or plain text")
	}
	// With the second limit as high as the first, no sheet is written to a temporary file.
	options := excelize.Options{UnzipSizeLimit: MaxWorkbookBytes, UnzipXMLSizeLimit: MaxWorkbookBytes}
	book, err := excelize.OpenReader(bytes.NewReader(data), options)
	if err != nil {
		return nil, damaged(err)
	}
	return book, nil
}

// countRow adds a row to the totals of cells and text, and fails if the workbook has too many empty
// cells or too much text. A row counts as at least tableWidth cells, since it will be padded to
// that width.
func (w *workbook) countRow(cells []string, tableWidth int) error {
	if len(cells) == 0 {
		return nil
	}
	w.cells += int64(max(len(cells), tableWidth))
	for _, cell := range cells {
		if cell != "" {
			w.filledCells++
			w.textBytes += int64(len(cell))
		}
	}
	if w.cells > freeCells+cellsPerFilledCell*w.filledCells {
		return errWorkbookTooEmpty
	}
	if w.textBytes > MaxWorkbookBytes { // many cells can share one long string
		return errWorkbookTooLarge
	}
	return nil
}

// chooseSheet returns the one sheet that has a text column, and the number of its header's row.
func (w *workbook) chooseSheet() (sheet string, headerRow int, err error) {
	var found []string
	for _, name := range w.book.GetSheetList() {
		if w.Sheet != "" && !strings.EqualFold(w.Sheet, name) {
			continue
		}
		number, err := w.findHeaderRow(name)
		if err != nil {
			return "", 0, err
		}
		if number > 0 {
			found = append(found, name)
			headerRow = number
		}
	}
	switch {
	case len(found) == 1:
		return found[0], headerRow, nil
	case len(found) > 1:
		return "", 0, w.errorAt(0, fixable(fmt.Errorf("the sheets %q all have a text column", found), OptionSheet))
	case w.Sheet != "":
		cause := fmt.Errorf("it has no sheet %q with a text column; its sheets are %q", w.Sheet, w.book.GetSheetList())
		return "", 0, w.errorAt(0, fixable(cause, OptionSheet))
	default:
		return "", 0, w.noHeaderError()
	}
}

// findHeaderRow returns the number, from 1, of the early row with the most known columns, or 0 if
// the sheet has no header.
func (w *workbook) findHeaderRow(sheet string) (int, error) {
	rows, err := w.book.Rows(sheet)
	if err != nil {
		return 0, nil //nolint:nilerr // a sheet that is only a chart has no rows
	}
	defer rows.Close()
	headerRow := 0
	mostKnown := 0
	for number := 1; number <= headLines && rows.Next(); number++ {
		names, _ := rows.Columns() // reading the sheet reports any error
		if err := w.countRow(names, 0); err != nil {
			return 0, w.errorAt(number, err)
		}
		if known := w.knownColumns(names); known > mostKnown {
			headerRow = number
			mostKnown = known
		}
	}
	return headerRow, nil
}

// readSheet parses a sheet as a table, from its header's row on. It reads each row both as shown
// and as stored, to recover the digits that a cell's format hides.
func (w *workbook) readSheet(sheet string, headerRow int) error {
	shownRows, err := w.book.Rows(sheet)
	if err != nil {
		return w.errorAt(0, damaged(err))
	}
	storedRows, err := w.book.Rows(sheet)
	if err != nil {
		return w.errorAt(0, damaged(err))
	}
	properties, err := w.book.GetWorkbookProps()
	if err != nil {
		return w.errorAt(0, damaged(err))
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904

	t := newTable(w.file)
	t.ragged = true
	for number := 1; shownRows.Next() && storedRows.Next(); number++ {
		cells, err := shownRows.Columns()
		if err != nil {
			return w.errorAt(0, damaged(err))
		}
		stored, err := storedRows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return w.errorAt(0, damaged(err))
		}
		if number < headerRow {
			continue
		}
		width := 0
		if t.layout != nil {
			width = len(t.header)
			restoreNumbers(cells, stored, t.layout, from1904)
		}
		if err := w.countRow(stored, width); err != nil {
			return w.errorAt(number, err)
		}
		if err := t.addCells(cells, number); err != nil {
			return err
		}
	}
	if err := shownRows.Error(); err != nil {
		return w.errorAt(0, damaged(err))
	}
	return nil
}

// restoreNumbers puts back what a spreadsheet does not show: the digits of a long number,
// and the seconds and the century of a time.
func restoreNumbers(shown, stored []string, l *layout, from1904 bool) {
	for i := range min(len(shown), len(stored)) {
		if shown[i] == stored[i] {
			continue
		}
		number, err := strconv.ParseFloat(stored[i], 64)
		if err != nil {
			continue
		}
		if i == l.roleColumns[timeRole] || i == l.roleColumns[dateRole] {
			shown[i] = formatSerialTime(number, shown[i], from1904)
		} else if strings.Contains(shown[i], "E+") {
			shown[i] = formatNumber(number)
		}
	}
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// formatSerialTime returns the text for a number in a time column. If the cell is shown as a date
// or a time, the number counts days and is written as one. Otherwise it stays a number.
func formatSerialTime(serial float64, shown string, from1904 bool) string {
	const lastSerial = 3e6 // just past the year 9999
	if _, err := strconv.ParseFloat(shown, 64); err == nil || serial > lastSerial {
		return formatNumber(serial)
	}
	t, err := excelize.ExcelDateToTime(serial, from1904)
	switch {
	case err != nil:
		return formatNumber(serial)
	case serial < 1:
		return t.Round(time.Second).Format(time.TimeOnly)
	case serial == float64(int(serial)):
		return t.Format(time.DateOnly)
	default:
		return t.Round(time.Second).Format(time.DateTime)
	}
}
