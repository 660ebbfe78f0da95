package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A charMap is SentencePiece's precompiled normaliser: a table from characters, and
// short runs of them, to their replacements.
type charMap struct {
	units        []unit // a double-array trie, as the darts-clone library writes it
	replacements string // each ends in a zero byte
}

// A unit is a node of the trie. Its child for a byte is at place ^ offset ^ byte.
type unit uint32

func (u unit) label() uint32  { return uint32(u) & (1<<31 | 0xFF) } // the byte that leads here
func (u unit) endsKey() bool  { return u&(1<<8) != 0 }
func (u unit) value() int     { return int(u & (1<<31 - 1)) }
func (u unit) offset() uint32 { return uint32(u>>10) << (u & (1 << 9) >> 6) }

var errCharMap = errors.New("its precompiled_charsmap is damaged")

// newCharMap reads the trie's size in bytes, the trie, and then the replacements.
func newCharMap(data []byte) (*charMap, error) {
	if len(data) < 4 {
		return nil, errCharMap
	}
	size := binary.LittleEndian.Uint32(data)
	data = data[4:]
	if size < 4 || uint64(size) > uint64(len(data)) || !utf8.Valid(data[size:]) {
		return nil, errCharMap
	}
	m := &charMap{units: make([]unit, size/4), replacements: string(data[size:])}
	for i := range m.units {
		m.units[i] = unit(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return m, nil
}

// unit returns an empty unit for a place outside the table, where only damage leads.
func (m *charMap) unit(place uint32) unit {
	if place >= uint32(len(m.units)) {
		return 0
	}
	return m.units[place]
}

// lookup returns the replacement of the shortest key with which text starts.
func (m *charMap) lookup(text string) (string, bool) {
	place := m.units[0].offset()
	for _, b := range []byte(text) {
		place ^= uint32(b)
		u := m.unit(place)
		if b == 0 || u.label() != uint32(b) {
			return "", false
		}
		place ^= u.offset()
		if !u.endsKey() {
			continue
		}
		start := m.unit(place).value()
		if start >= len(m.replacements) || !utf8.RuneStart(m.replacements[start]) {
			return "", false
		}
		replacement, _, _ := strings.Cut(m.replacements[start:], "\x00")
		return replacement, true
	}
	return "", false
}

// longestCluster is the most bytes that Hugging Face looks up at once.
const longestCluster = 5

// normalise follows Hugging Face where it differs from SentencePiece: a short grapheme
// cluster is replaced whole as soon as its start is in the table, and any other is
// looked up a character at a time.
func (m *charMap) normalise(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		cluster := firstCluster(text)
		text = text[len(cluster):]
		if len(cluster) <= longestCluster {
			if replacement, ok := m.lookup(cluster); ok {
				out.WriteString(replacement)
				continue
			}
		}
		for i, char := range cluster {
			original := cluster[i : i+utf8.RuneLen(char)]
			if replacement, ok := m.lookup(original); ok {
				out.WriteString(replacement)
			} else {
				out.WriteString(original)
			}
		}
	}
	return out.String()
}

func firstCluster(text string) string {
	// Of two ASCII characters, only CR and LF join. This spares most text the full rules.
	if len(text) > 1 && text[0] < utf8.RuneSelf && text[1] < utf8.RuneSelf && text[0] != '\r' {
		return text[:1]
	}
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(text, -1)
	return cluster
}
