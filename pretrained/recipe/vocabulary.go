//go:build libtorch

package main

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/normalise"
	"github.com/erc/erc/internal/tokenizer"
)

const (
	vocabularySize = 70_000 // of 250,000, at 388 bytes each in int8
	specialTokens  = 4      // these come first, and keep their ids
)

// quotas say how many of each script's commonest pieces are kept, whether or not our texts
// use them. They are largest where we have least text.
var quotas = []struct {
	script *unicode.RangeTable
	pieces int
}{
	{unicode.Hiragana, 2500}, {unicode.Katakana, 1000}, {unicode.Hangul, 3500}, {unicode.Han, 6500},
	{unicode.Arabic, 2000}, {unicode.Devanagari, 1200}, {unicode.Cyrillic, 3500}, {unicode.Latin, 7000},
}

// A unigramFile is a tokenizer.json, opened just enough to drop pieces from it.
type unigramFile struct {
	fields map[string]any
	pieces []any // each is its text and its score, commonest first
}

func readUnigram(files fs.FS) (unigramFile, error) {
	var f unigramFile
	if err := folder.ReadJSON(files, "tokenizer.json", &f.fields); err != nil {
		return f, err
	}
	f.pieces = f.fields["model"].(map[string]any)["vocab"].([]any)
	return f, nil
}

func (f unigramFile) piece(id int) string { return f.pieces[id].([]any)[0].(string) }

// only returns the file with just these pieces.
func (f unigramFile) only(ids []int) ([]byte, error) {
	pieces := make([]any, len(ids))
	for i, id := range ids {
		pieces[i] = f.pieces[id]
	}
	model := maps.Clone(f.fields["model"].(map[string]any))
	model["vocab"] = pieces
	fields := maps.Clone(f.fields)
	fields["model"] = model
	fields["added_tokens"] = f.fields["added_tokens"].([]any)[:specialTokens]
	delete(fields, "truncation")
	delete(fields, "padding")
	return json.Marshal(fields)
}

// choosePieces returns the sorted ids of the pieces to keep: each script's quota, and then
// those that are commonest in some language of texts.
func choosePieces(f unigramFile, t *tokenizer.Tokenizer, texts map[string][]erc.Conversation) []int {
	kept := map[int]bool{}
	taken := make([]int, len(quotas))
	for id := range f.pieces {
		piece := strings.TrimPrefix(f.piece(id), "▁")
		quota := quotaOf(piece)
		if quota >= 0 && taken[quota] < quotas[quota].pieces {
			taken[quota]++
			kept[id] = true
		}
		if id < specialTokens || isBasicCharacter(piece) {
			kept[id] = true
		}
	}
	frequency := frequencies(t, texts)
	byFrequency := slices.SortedFunc(maps.Keys(frequency), func(a, b int) int {
		return cmp.Or(cmp.Compare(frequency[b], frequency[a]), cmp.Compare(a, b))
	})
	for _, id := range byFrequency {
		if len(kept) < vocabularySize {
			kept[id] = true
		}
	}
	return slices.Sorted(maps.Keys(kept))
}

// quotaOf returns the first quota whose script a piece uses, or -1.
func quotaOf(piece string) int {
	for i, quota := range quotas {
		if strings.ContainsFunc(piece, func(r rune) bool { return unicode.Is(quota.script, r) }) {
			return i
		}
	}
	return -1
}

// isBasicCharacter finds the letters and signs with which any word can still be spelt.
func isBasicCharacter(piece string) bool {
	runes := []rune(piece)
	if len(runes) != 1 {
		return len(runes) == 0
	}
	return runes[0] < unicode.MaxLatin1 || unicode.In(runes[0], unicode.P, unicode.Latin, unicode.Cyrillic,
		unicode.Arabic, unicode.Devanagari, unicode.Hiragana, unicode.Katakana)
}

// frequencies returns each piece's highest relative frequency in any language. English counts
// for more, since most messages are English and each extra piece costs time.
func frequencies(t *tokenizer.Tokenizer, texts map[string][]erc.Conversation) map[int]float64 {
	frequency := map[int]float64{}
	for language, conversations := range texts {
		counts, total := map[int]float64{}, 0.0
		for _, c := range conversations {
			for _, u := range c.Utterances {
				for _, id := range t.Words(normalise.Latest.Text(u.Text)) {
					counts[int(id)]++
					total++
				}
			}
		}
		if language == english {
			total /= 8
		}
		for id, count := range counts {
			frequency[id] = max(frequency[id], count/total)
		}
	}
	return frequency
}
