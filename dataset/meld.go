package dataset

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// repairPunctuation restores the Windows-1252 punctuation that MELD's earlier edition stores as
// control characters, and makes its no-break spaces plain.
func repairPunctuation(cell string) string {
	const leadByte = 0xc2 // of every rune from U+0080 to U+00BF
	if strings.IndexByte(cell, leadByte) < 0 {
		return cell
	}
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

// joinNames turns EmoryNLP's Python list ['Ana', 'Ben'] into "Ana and Ben".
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
