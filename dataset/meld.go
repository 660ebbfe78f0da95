package dataset

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// repair restores the Windows-1252 punctuation that MELD's earlier edition stores as
// control characters, and makes its no-break spaces plain.
func repair(cell string) string {
	if strings.IndexByte(cell, 0xc2) < 0 {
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
