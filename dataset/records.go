package dataset

import (
	"errors"
	"fmt"
	"strings"
)

// A recordParser turns records into rows. A record is the cells of a table's row, or the
// values of a JSON object.
type recordParser struct {
	*file
	row      row // reused for each record
	count    int // how many records there have been
	grouping grouping
}

func newRecordParser(f *file) *recordParser {
	return &recordParser{file: f, grouping: newGrouping()}
}

// addRecord turns a record into a row and emits it. If the record is in a JSON list, listID names
// its conversation; otherwise listID is empty, and the conversation is worked out from the cells.
func (p *recordParser) addRecord(l *layout, cells []string, line int, listID string) error {
	p.count++
	p.row = row{line: line, conversation: listID}
	r := &p.row
	r.Text = l.cell(cells, textRole)
	r.Speaker = l.cell(cells, speakerRole)
	r.Label = l.cell(cells, labelRole)
	r.ID = normaliseID(l.cell(cells, idRole))
	if p.header != nil {
		r.cells = cells
	}
	if l.meldStyle {
		r.Text = repairPunctuation(r.Text)
		r.Speaker = joinNames(repairPunctuation(r.Speaker))
	}

	key, ok := l.sortKey(cells, r.ID)
	if !ok {
		cause := fmt.Errorf("%q is not a date, a time or a number", l.names[l.roleColumns[timeRole]])
		return p.reject(line, r.cells, fixable(cause, OptionTimeColumn, "", None))
	}
	r.key = key

	if listID == "" {
		r.conversation = l.conversationID(cells)
		err := p.group(r, l, cells)
		if errors.Is(err, errNoConversation) {
			return p.reject(line, r.cells, err)
		}
		if err != nil { // the fault is the whole file's, so there is no going on
			return p.errorAt(line, err)
		}
	}
	return p.addRow(r)
}

// normaliseID normalises an id as a name, and turns a spreadsheet's 7.0 back into 7.
func normaliseID(cell string) string {
	cell = normaliseName(cell)
	if whole, ok := strings.CutSuffix(cell, ".0"); ok && onlyDigits(whole) {
		return whole
	}
	return cell
}

func onlyDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }
