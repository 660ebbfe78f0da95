package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/erc/erc/internal/folder"
)

// layouts are the ways in which a Hugging Face folder holds a tokenizer, best first.
var layouts = []struct {
	files []string
	read  func(fs.FS) (*Tokenizer, error)
}{
	{[]string{"tokenizer.json"}, readJSON},
	{[]string{"vocab.json", "merges.txt"}, readMerges},
	{[]string{"vocab.txt", "tokenizer_config.json"}, readList},
}

func find(files fs.FS) (int, error) {
	for i, l := range layouts {
		if _, err := fs.Stat(files, l.files[0]); !errors.Is(err, fs.ErrNotExist) {
			return i, err
		}
	}
	return 0, fmt.Errorf("no tokenizer: a checkpoint needs tokenizer.json, vocab.json and merges.txt, "+
		"or vocab.txt and tokenizer_config.json: %w", fs.ErrNotExist)
}

// Files returns the names of the tokenizer's files in a Hugging Face folder.
func Files(files fs.FS) ([]string, error) {
	i, err := find(files)
	return append([]string(nil), layouts[i].files...), err
}

// Load reads the tokenizer of a Hugging Face folder.
func Load(files fs.FS) (*Tokenizer, error) {
	i, err := find(files)
	if err != nil {
		return nil, err
	}
	t, err := layouts[i].read(files)
	if err != nil {
		return nil, fmt.Errorf("cannot use the tokenizer in %s: %w", layouts[i].files[0], err)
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

var errKind = errors.New("it is neither byte-level BPE, like BART's and RoBERTa's, nor WordPiece, like BERT's")

func readJSON(files fs.FS) (*Tokenizer, error) {
	var file struct {
		Normalizer struct {
			Type string
			cleaning
		}
		PreTokenizer struct{ Type string } `json:"pre_tokenizer"`
		Model        struct {
			Vocab  vocabulary
			Merges []mergeRule
			pieces
		}
	}
	err := folder.ReadJSON(files, "tokenizer.json", &file)
	kind := file.Normalizer.Type + "," + file.PreTokenizer.Type
	switch _, foreign := errors.AsType[*json.UnmarshalTypeError](err); {
	case err != nil && !foreign:
		return nil, err
	case err == nil && kind == "BertNormalizer,BertPreTokenizer":
		return newWordPiece(file.Model.Vocab, file.Normalizer.cleaning, file.Model.pieces)
	case err == nil && kind == ",ByteLevel":
		merges := make([]string, len(file.Model.Merges))
		for i, rule := range file.Model.Merges {
			merges[i] = string(rule)
		}
		return newByteLevel(file.Model.Vocab, merges)
	}
	return nil, errKind
}

func readLines(files fs.FS, name string) (lines []string, err error) {
	text, err := fs.ReadFile(files, name)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, err
}

func readMerges(files fs.FS) (*Tokenizer, error) {
	var v vocabulary
	lines, err := readLines(files, "merges.txt")
	if err := errors.Join(err, folder.ReadJSON(files, "vocab.json", &v)); err != nil {
		return nil, err
	}
	var merges []string
	for _, line := range lines {
		if line != "" && !strings.HasPrefix(line, "#version") {
			merges = append(merges, line)
		}
	}
	return newByteLevel(v, merges)
}

func readList(files fs.FS) (*Tokenizer, error) {
	config := struct {
		Lower   bool  `json:"do_lower_case"`
		Chinese bool  `json:"tokenize_chinese_chars"`
		Strip   *bool `json:"strip_accents"`
	}{Lower: true, Chinese: true}
	lines, err := readLines(files, "vocab.txt")
	if err := errors.Join(err, folder.ReadJSON(files, "tokenizer_config.json", &config)); err != nil {
		return nil, err
	}
	v := vocabulary{}
	for id, token := range lines {
		v[token] = id
	}
	return newWordPiece(v, cleaning{true, config.Chinese, config.Lower, config.Strip}, pieces{"[UNK]", "##", 100})
}
