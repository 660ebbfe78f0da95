package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"github.com/sugarme/tokenizer/spm"
)

// A charMap is SentencePiece's precompiled normaliser: a table from characters, and
// short runs of them, to their replacements.
//
// The search comes from sugarme/tokenizer. Its normalising is not used, because it
// stops at the first replacement and cannot delete a character.
type charMap struct {
	keys         spm.DoubleArray // a trie, whose values are places in replacements
	replacements string          // each ends in a zero byte
}

var errCharMap = errors.New("its precompiled_charsmap is damaged")

// blockUnits is the number of 4-byte units in a block of the trie. The children of a
// node all lie in one block.
const blockUnits = 256

// newCharMap parses and checks a precompiled_charsmap, which holds the trie's size in bytes, the
// trie, and then the replacements.
func newCharMap(data []byte) (*charMap, error) {
	if len(data) < 4 {
		return nil, errCharMap
	}
	size := int64(binary.LittleEndian.Uint32(data))
	if size == 0 || size%(4*blockUnits) != 0 || size > int64(len(data)-4) {
		return nil, errCharMap
	}
	replacements, units := spm.Parse(data)
	if !utf8.Valid(replacements) || !staysInside(units) {
		return nil, errCharMap
	}
	return &charMap{keys: spm.DoubleArray{Array: units}, replacements: string(replacements)}, nil
}

// staysInside reports whether every node's children are in the trie, which the search
// takes on trust.
func staysInside(units spm.Array) bool {
	for place, unit := range units {
		isNode := place == 0 || unit.Label() <= 0xFF // the other units hold values
		if isNode && uint(place)^unit.Offset() >= uint(len(units)) {
			return false
		}
	}
	return true
}

// lookup returns the replacement of the shortest key with which text starts.
func (m *charMap) lookup(text string) (string, bool) {
	places := m.keys.CommonPrefixSearch([]byte(text))
	if len(places) == 0 {
		return "", false
	}
	start := places[0]
	if start >= len(m.replacements) || !utf8.RuneStart(m.replacements[start]) {
		return "", false // only in a damaged table
	}
	replacement, _, _ := strings.Cut(m.replacements[start:], "\x00")
	return replacement, true
}

// longestCluster is the most bytes that Hugging Face looks up at once.
const longestCluster = 5

// normalise returns text with the table's replacements applied. It follows Hugging Face where that
// differs from SentencePiece: a short grapheme cluster is replaced whole as soon as its start is in
// the table, and any other is looked up a character at a time.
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

// firstCluster returns the first grapheme cluster of text.
func firstCluster(text string) string {
	// Of two ASCII characters, only CR and LF join. This spares most text the full rules.
	if len(text) > 1 && text[0] < utf8.RuneSelf && text[1] < utf8.RuneSelf && text[0] != '\r' {
		return text[:1]
	}
	cluster, _, _, _ := uniseg.FirstGraphemeClusterInString(text, -1)
	return cluster
}
