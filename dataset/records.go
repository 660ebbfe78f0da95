package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// records turns the cells of tables and of JSON objects into rows.
type records struct {
	*file
	row   row
	count int
	grouping
}

func newRecords(f *file) *records {
	return &records{file: f, grouping: grouping{seen: map[string]bool{}, suspects: map[string]*suspect{}}}
}

// A layout is the meaning of a record's cells.
type layout struct {
	names []string
	roles
	scene  []int // EmoryNLP's columns that together name a conversation
	dated  bool  // the time column has dates, not seconds
	corpus bool  // MELD or EmoryNLP
}

func (f *file) layout(names []string) (l layout, err error) {
	l.names = names
	l.roles, err = f.Columns.find(names)
	column := func(name string) int {
		return slices.IndexFunc(names, func(cell string) bool { return fold(cell) == name })
	}
	if scene := []int{column("season"), column("episode"), column("sceneid")}; l.roles[conversationRole] < 0 && f.Columns.Conversation == "" && slices.Min(scene) >= 0 {
		l.scene = scene
	}
	l.dated = l.roles[timeRole] >= 0 && !strings.HasPrefix(fold(names[l.roles[timeRole]]), "start")
	l.corpus = column("utterance") >= 0 && column("utteranceid") >= 0 && (l.scene != nil || column("dialogueid") >= 0)
	return l, err
}

// id reads 7.0, as a spreadsheet writes it, as 7.
func id(cell string) string {
	cell = name(cell)
	if whole, ok := strings.CutSuffix(cell, ".0"); ok && strings.Trim(whole, "0123456789") == "" {
		return whole
	}
	return cell
}

// add takes a record. conversation is that of the list that holds it, if any does.
func (rs *records) add(l *layout, cells []string, line int, conversation string) error {
	cell := func(r role) string {
		if l.roles[r] < 0 {
			return ""
		}
		return cells[l.roles[r]]
	}
	r := &rs.row
	*r, rs.count = row{line: line, conversation: conversation}, rs.count+1
	if r.Text, r.Speaker, r.Label, r.ID = cell(textRole), cell(speakerRole), cell(labelRole), id(cell(idRole)); rs.header != nil {
		r.cells = cells
	}
	if l.corpus {
		r.Text, r.Speaker = repair(r.Text), joinNames(repair(r.Speaker))
	}
	if conversation == "" {
		r.conversation = id(cell(conversationRole))
		for i, column := range l.scene {
			r.conversation += "-"[:min(i, 1)] + id(cells[column])
		}
	}
	var ok bool
	if r.when, ok = l.when(cell, r.ID); !ok {
		return rs.reject(r, fmt.Errorf("%q is not a date, a time or a number: name the column that orders the rows with --time-column, or give none", l.names[l.roles[timeRole]]))
	}
	if conversation == "" {
		if err := rs.group(l, cells); errors.Is(err, errUnnamed) {
			return rs.reject(r, err)
		} else if err != nil {
			return &ParseError{rs.name, line, err}
		}
	}
	return rs.file.add(r)
}

// when prefers a turn's number to its time, and that to its id.
func (l *layout) when(cell func(role) string, messageID string) (when, bool) {
	if l.roles[turnRole] >= 0 {
		if n, err := strconv.ParseInt(id(cell(turnRole)), 10, 64); err == nil && (l.corpus || l.roles[timeRole] < 0) {
			return same(count, n), true
		}
	}
	if text := strings.TrimSpace(cell(timeRole)); text != "" && !l.corpus {
		if day := strings.TrimSpace(cell(dateRole)); day != "" {
			text = day + " " + text
		}
		return parseWhen(text, l.dated)
	}
	if messageID != "" && messageID[0] <= '9' && l.roles[timeRole] < 0 {
		if n, err := strconv.ParseInt(messageID, 10, 64); err == nil {
			return same(hint, n), true
		}
	}
	return when{}, true
}
