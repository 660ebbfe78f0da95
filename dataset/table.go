package dataset

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/erc/erc"
)

// A table is a CSV corpus with a row for each utterance.
type table struct {
	group   []string // the columns that together name a conversation
	speaker func(cell string) string
}

var (
	meld     = table{group: []string{"Dialogue_ID"}, speaker: strings.TrimSpace}
	emoryNLP = table{group: []string{"Season", "Episode", "Scene_ID"}, speaker: joinNames}
)

// The columns of both corpora. The label's may be missing.
const (
	textColumn    = "Utterance"
	speakerColumn = "Speaker"
	orderColumn   = "Utterance_ID"
	labelColumn   = "Emotion"
)

func (t table) required() []string {
	return append([]string{textColumn, speakerColumn, orderColumn}, t.group...)
}

// A header is the row of column names.
type header struct {
	names  []string
	comma  rune
	line   int // from 1
	offset int // of the next line
}

func (h header) column(name string) int {
	return slices.IndexFunc(h.names, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
}

// headerLines is how far down a header can be.
const headerLines = 20

// findHeader returns the likeliest header, and the columns that it lacks. It looks past
// a title, and tries the separators that spreadsheets use.
func (t table) findHeader(text string) (best header, missing []string) {
	var h header
	missing = t.required()
	for line := range strings.Lines(text) {
		if h.line, h.offset = h.line+1, h.offset+len(line); h.line > headerLines {
			break
		}
		for _, h.comma = range ",;\t|" {
			h.names, _ = h.reader(line).Read()
			if lacks := slices.DeleteFunc(t.required(), func(name string) bool { return h.column(name) >= 0 }); len(lacks) < len(missing) {
				best, missing = h, lacks
			}
		}
	}
	return best, missing
}

func (h header) reader(text string) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = h.comma, -1, h.comma != '\t'
	return r
}

func (t table) matches(text string) bool {
	_, missing := t.findHeader(text)
	return len(missing) == 0
}

func (t table) parse(f *file) ([]erc.Conversation, error) {
	h, missing := t.findHeader(f.text)
	if len(missing) > 0 {
		return nil, f.errorf(h.line, "the header lacks the columns %q", missing)
	}
	var g grouping
	lineOf := map[[2]string]int{} // by conversation and utterance
	for rows := h.reader(f.text[h.offset:]); ; {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, f.errorf(h.line+bad.StartLine, "%w", bad.Err)
		}
		line, _ := rows.FieldPos(0)
		if line += h.line; isBlank(cells) {
			continue
		}
		id, u, err := t.row(h, cells)
		if err != nil {
			return nil, &ParseError{f.name, line, err}
		}
		if earlier := lineOf[[2]string{id, u.ID}]; earlier > 0 {
			return nil, f.errorf(line, "utterance %s of conversation %s is on line %d too: keep each split in its own file", u.ID, id, earlier)
		}
		lineOf[[2]string{id, u.ID}] = line
		if err := f.add(g.find(id), line, u); err != nil {
			return nil, err
		}
	}
	for _, c := range g.list { // the ids are numbers with no leading zeros
		slices.SortFunc(c.Utterances, func(a, b erc.Utterance) int { return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID)) })
	}
	return g.list, nil
}

func isBlank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

// row returns an utterance and the id of its conversation.
func (t table) row(h header, cells []string) (string, erc.Utterance, error) {
	named := len(h.names)
	for isBlank(h.names[named-1 : named]) {
		named--
	}
	if len(cells) < named || !isBlank(cells[min(len(cells), len(h.names)):]) {
		return "", erc.Utterance{}, fmt.Errorf("the row has %d cells and the header %d", len(cells), named)
	}
	cell := func(name string) string {
		if i := h.column(name); i >= 0 {
			return repair(cells[i])
		}
		return ""
	}
	var numbers []string
	for _, name := range append([]string{orderColumn}, t.group...) {
		n, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(cell(name)), ".0"), 10, 64)
		if err != nil {
			return "", erc.Utterance{}, fmt.Errorf("%s is not a whole number", name)
		}
		numbers = append(numbers, strconv.FormatUint(n, 10))
	}
	u := erc.Utterance{Speaker: t.speaker(cell(speakerColumn)), Text: cell(textColumn), Label: cell(labelColumn), ID: numbers[0]}
	return strings.Join(numbers[1:], "-"), u, nil
}

// repair restores the Windows-1252 punctuation that MELD's earlier edition stores as
// control characters, and makes its no-break spaces plain.
func repair(cell string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= 0x80 && r <= 0x9f:
			return charmap.Windows1252.DecodeByte(byte(r))
		case r == 0xa0:
			return ' '
		}
		return r
	}, cell)
}

var quotedName = regexp.MustCompile(`'[^']*'|"[^"]*"`)

// joinNames turns the Python list ['Ana', 'Ben'] into "Ana and Ben".
func joinNames(cell string) string {
	if !strings.HasPrefix(strings.TrimSpace(cell), "[") {
		return cell
	}
	names := quotedName.FindAllString(cell, -1)
	for i, name := range names {
		names[i] = name[1 : len(name)-1]
	}
	return strings.Join(names, " and ")
}
