package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/sugarme/tokenizer/model/bpe"

	"github.com/erc/erc/internal/folder"
)

// Files returns the names of the tokenizer's files in a Hugging Face folder.
func Files(files fs.FS) ([]string, error) {
	if _, err := fs.Stat(files, "tokenizer.json"); !errors.Is(err, fs.ErrNotExist) {
		return []string{"tokenizer.json"}, err
	}
	if _, err := fs.Stat(files, "vocab.json"); err != nil {
		return nil, fmt.Errorf("no tokenizer: a checkpoint needs tokenizer.json, or vocab.json and merges.txt: %w", err)
	}
	return []string{"vocab.json", "merges.txt"}, nil
}

// Load reads the tokenizer of a Hugging Face folder.
func Load(files fs.FS) (*BPE, error) {
	names, err := Files(files)
	if err != nil {
		return nil, err
	}
	read := readJSON
	if len(names) > 1 {
		read = readPair
	}
	vocabulary, merges, err := read(files)
	if err != nil {
		return nil, err
	}
	t, err := build(vocabulary, merges)
	if err != nil {
		return nil, fmt.Errorf("%s is not a byte-level tokenizer like BART's: %w", names[0], err)
	}
	return t, nil
}

// A mergeRule is written "a b" or ["a", "b"].
type mergeRule string

func (m *mergeRule) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(m))
	}
	var pair []string
	err := json.Unmarshal(data, &pair)
	*m = mergeRule(strings.Join(pair, " "))
	return err
}

func readJSON(files fs.FS) (map[string]int, []string, error) {
	var file struct {
		Normalizer   any
		PreTokenizer struct{ Type string } `json:"pre_tokenizer"`
		Model        struct {
			Vocab  map[string]int
			Merges []mergeRule
		}
	}
	if err := folder.ReadJSON(files, "tokenizer.json", &file); err != nil {
		return nil, nil, err
	}
	if file.Normalizer != nil || file.PreTokenizer.Type != "ByteLevel" {
		return nil, nil, errors.New("tokenizer.json is not a byte-level tokenizer like BART's")
	}
	merges := make([]string, len(file.Model.Merges))
	for i, rule := range file.Model.Merges {
		merges[i] = string(rule)
	}
	return file.Model.Vocab, merges, nil
}

func readPair(files fs.FS) (vocabulary map[string]int, merges []string, err error) {
	if err := folder.ReadJSON(files, "vocab.json", &vocabulary); err != nil {
		return nil, nil, err
	}
	text, err := fs.ReadFile(files, "merges.txt")
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && !strings.HasPrefix(line, "#version") {
			merges = append(merges, line)
		}
	}
	return vocabulary, merges, err
}

func build(vocabulary map[string]int, merges []string) (*BPE, error) {
	table, err := bpe.CreateMerges(vocabulary, merges)
	if err != nil {
		return nil, err
	}
	t := &BPE{merges: *table}
	for _, rule := range t.merges {
		t.Size = max(t.Size, rule.NewId+1)
	}
	id := func(token string) int32 {
		n, ok := vocabulary[token]
		if !ok || n < 0 {
			err = fmt.Errorf("it has no token %q", token)
		}
		t.Size = max(t.Size, n+1)
		return int32(n)
	}
	t.Start, t.End = id("<s>"), id("</s>")
	// A printable byte stands for itself, and the rest for code points from 256 up.
	spare := rune(256)
	for b := range rune(256) {
		r := b
		if b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			r, spare = spare, spare+1
		}
		t.bytes[b] = id(string(r))
	}
	return t, err
}
