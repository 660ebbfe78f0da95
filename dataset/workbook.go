package dataset

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/erc/erc"
)

// MaxWorkbookBytes is the most that an xlsx file may unpack to. More fails with [erc.ErrTooLarge].
const MaxWorkbookBytes = 256 << 20

func openWorkbook(f *file) (*excelize.File, error) {
	data, err := io.ReadAll(io.LimitReader(f.lines.raw, MaxWorkbookBytes+1))
	if err != nil {
		return nil, &ParseError{File: f.name, Err: err}
	}
	unpacked := float64(len(data))
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		unpacked = 0
		for _, member := range archive.File {
			unpacked += float64(member.UncompressedSize64) // which package zip holds it to
		}
	}
	switch {
	case unpacked > MaxWorkbookBytes:
		return nil, f.errorf(0, "%w: it unpacks to more than %d bytes; save the sheet as CSV", erc.ErrTooLarge, MaxWorkbookBytes)
	case err != nil:
		return nil, f.errorf(0, "the workbook is damaged: %w", err)
	case !slices.ContainsFunc(archive.File, func(member *zip.File) bool { return strings.HasPrefix(member.Name, "xl") }):
		return nil, f.errorf(0, "this zip file is no xlsx workbook: unpack it, or save it as CSV or plain text")
	}
	// With the second limit as high as the first, no sheet is written to a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: MaxWorkbookBytes, UnzipXMLSizeLimit: MaxWorkbookBytes})
	if err != nil {
		return nil, f.errorf(0, "the workbook is damaged: %w", err)
	}
	return book, nil
}

func parseWorkbook(f *file) error {
	book, err := openWorkbook(f)
	if err != nil {
		return err
	}
	defer book.Close()
	var sheets []string
	var start int
	for _, name := range book.GetSheetList() {
		if line := f.headerRow(book, name); line > 0 && (f.Sheet == "" || strings.EqualFold(f.Sheet, name)) {
			sheets, start = append(sheets, name), line
		}
	}
	switch {
	case len(sheets) > 1:
		return f.errorf(0, "the sheets %q all have a text column: choose one with --sheet", sheets)
	case len(sheets) == 0 && f.Sheet != "":
		return f.errorf(0, "it has no sheet %q with a text column; its sheets are %q", f.Sheet, book.GetSheetList())
	case len(sheets) == 0:
		return f.noHeader()
	}
	return f.readSheet(book, sheets[0], start)
}

// headerRow returns its number, or 0.
func (f *file) headerRow(book *excelize.File, sheet string) (line int) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return 0
	}
	defer rows.Close()
	for n, best := 1, 0; n <= headerLines && rows.Next(); n++ {
		names, _ := rows.Columns() // reading the sheet reports any error
		if l, _ := f.layout(names); l.roles[textRole] >= 0 && l.count() > best {
			line, best = n, l.count()
		}
	}
	return line
}

// readSheet takes each cell as it is shown, but for what that would lose: the digits of a long
// number, and the seconds and the century of a time.
func (f *file) readSheet(book *excelize.File, sheet string, start int) error {
	shown, err1 := book.Rows(sheet)
	stored, err2 := book.Rows(sheet)
	properties, err3 := book.GetWorkbookProps()
	err := cmp.Or(err1, err2, err3)
	t := &table{records: newRecords(f), ragged: true}
	for line := 1; err == nil && shown.Next() && stored.Next(); line++ {
		cells, err1 := shown.Columns()
		values, err2 := stored.Columns(excelize.Options{RawCellValue: true})
		if err = cmp.Or(err1, err2); err != nil || line < start {
			continue
		}
		for i, value := range values[:min(len(values), len(cells))] {
			serial, notNumber := strconv.ParseFloat(value, 64)
			switch {
			case value == cells[i] || notNumber != nil || t.layout == nil:
			case i == t.layout.roles[timeRole] || i == t.layout.roles[dateRole]:
				cells[i] = timeOf(serial, cells[i], properties.Date1904 != nil && *properties.Date1904)
			case strings.Contains(cells[i], "E+"):
				cells[i] = strconv.FormatFloat(serial, 'f', -1, 64)
			}
		}
		if err := t.add(cells, line); err != nil {
			return err
		}
	}
	if err == nil {
		err = shown.Error()
	}
	if err != nil {
		return f.errorf(0, "the workbook is damaged: %w", err)
	}
	return nil
}

// timeOf writes out a serial number that is shown as a date or a time.
func timeOf(serial float64, shown string, from1904 bool) string {
	t, err := excelize.ExcelDateToTime(serial, from1904)
	switch _, isNumber := strconv.ParseFloat(shown, 64); {
	case err != nil || isNumber == nil || serial > 3e6:
		return strconv.FormatFloat(serial, 'f', -1, 64)
	case serial < 1:
		return t.Round(time.Second).Format(time.TimeOnly)
	case serial == float64(int(serial)):
		return t.Format(time.DateOnly)
	}
	return t.Round(time.Second).Format(time.DateTime)
}
