package ngram

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Each line of tableFile is a phrase and then pairs of a label's index and a number, all
// divided by tabs. The lines are sorted.
const tableFile = "table.tsv"

// An entry is one pair of a line.
type entry struct {
	label int
	value float64
}

// writeTable writes tableFile, with a line for each sequence that has numbers and may be saved.
func (m *Model) writeTable(w io.Writer) error {
	labelOf := make([]int, len(m.classes))
	for label, class := range m.active {
		labelOf[class] = label
	}
	var lines []string
	var entries []entry
	var line []byte
	for at := range id(len(m.index.nodes)) {
		if !m.maySave(at) {
			continue
		}
		entries = entries[:0]
		for class, value := range m.scorer.saved(at) {
			entries = append(entries, entry{label: labelOf[class], value: value})
		}
		if len(entries) > 0 {
			line = m.appendLine(line[:0], at, entries)
			lines = append(lines, string(line))
		}
	}
	slices.Sort(lines)
	for _, line := range lines {
		if _, err := io.WriteString(w, line); err != nil {
			return err
		}
	}
	return nil
}

// appendLine appends a sequence's line of tableFile. It sorts entries by label, in place.
func (m *Model) appendLine(line []byte, at id, entries []entry) []byte {
	bitSize := 64
	if m.settings.Method == Linear {
		bitSize = 32
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.label - b.label })
	line = append(line, m.index.phrase(at)...)
	for _, e := range entries {
		line = append(line, '\t')
		line = strconv.AppendInt(line, int64(e.label), 10)
		line = append(line, '\t')
		line = strconv.AppendFloat(line, e.value, 'f', -1, bitSize)
	}
	return append(line, '\n')
}

func (m *Model) readTable(ctx context.Context, files fs.FS) error {
	file, err := files.Open(tableFile)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, math.MaxInt32)
	for n := 1; lines.Scan(); n++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !m.restoreLine(lines.Text()) {
			return fmt.Errorf("line %d of %s does not match erc.json", n, tableFile)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	m.scorer.refresh()
	return nil
}

// restoreLine loads one line of tableFile into the index and the scorer, and reports whether the
// line is valid.
func (m *Model) restoreLine(line string) bool {
	phrase, rest, ok := strings.Cut(line, "\t")
	if !ok {
		return false
	}
	at := m.index.parse(phrase)
	for rest != "" {
		var label, number string
		label, rest, _ = strings.Cut(rest, "\t")
		number, rest, _ = strings.Cut(rest, "\t")
		class, err := strconv.Atoi(label)
		if err != nil || class < 0 || class >= len(m.classes) {
			return false
		}
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return false
		}
		if !m.scorer.restore(at, class, value) {
			return false
		}
	}
	return true
}
