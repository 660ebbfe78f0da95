package tokenizer

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/erc/erc/internal/folder"
)

// A layout is a way in which a Hugging Face folder holds a tokenizer.
type layout struct {
	files   []string // the first tells the layout apart
	read    func(fs.FS) (*description, error)
	classes []string // the values of tokenizer_class that these files describe in full
}

// layouts are in order of preference.
var layouts = []layout{
	{
		files: []string{jsonFile},
		read:  readJSON,
		classes: []string{
			"PreTrainedTokenizer", "TokenizersBackend", "AlbertTokenizer", "BartTokenizer", "BertTokenizer",
			"CamembertTokenizer", "DistilBertTokenizer", "ElectraTokenizer", "GPT2Tokenizer", "GPTNeoXTokenizer",
			"MPNetTokenizer", "RobertaTokenizer", "XLMRobertaTokenizer",
		},
	},
	{
		files:   []string{"vocab.json", "merges.txt"},
		read:    readMerges,
		classes: []string{"BartTokenizer", "RobertaTokenizer"},
	},
	{
		files:   []string{"vocab.txt", configFile},
		read:    readList,
		classes: []string{"BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer"},
	},
}

const (
	jsonFile   = "tokenizer.json"
	configFile = "tokenizer_config.json"
)

// findLayout returns the first layout whose identifying file is in the folder.
func findLayout(files fs.FS) (layout, error) {
	for _, l := range layouts {
		_, err := fs.Stat(files, l.files[0])
		if !errors.Is(err, fs.ErrNotExist) {
			return l, err
		}
	}
	return layout{}, fmt.Errorf("no tokenizer: a checkpoint needs tokenizer.json, vocab.json and merges.txt, "+
		"or vocab.txt and tokenizer_config.json: %w", fs.ErrNotExist)
}

// Files returns the names of the tokenizer's files in a Hugging Face folder.
func Files(files fs.FS) ([]string, error) {
	l, err := findLayout(files)
	if err != nil {
		return nil, err
	}
	return slices.Clone(l.files), nil
}

// Load reads the tokenizer of a Hugging Face folder.
func Load(files fs.FS) (*Tokenizer, error) {
	l, err := findLayout(files)
	if err != nil {
		return nil, err
	}
	t, err := l.load(files)
	if err != nil {
		return nil, fmt.Errorf("cannot use the tokenizer in %s: %w", l.files[0], err)
	}
	return t, nil
}

func (l layout) load(files fs.FS) (*Tokenizer, error) {
	d, err := l.read(files)
	if err != nil {
		return nil, err
	}
	// A model folder's weights were trained on the ids that erc gives, whatever its
	// base's other files asked for.
	if !folder.IsModel(files) {
		if err := l.checkConfig(files, d); err != nil {
			return nil, err
		}
	}
	return d.build()
}

// readJSON reads tokenizer.json. For a model folder of format 1 it drops the settings that the
// format ignored, so that the ids are those on which the model was trained.
func readJSON(files fs.FS) (*description, error) {
	data, err := fs.ReadFile(files, jsonFile)
	if err != nil {
		return nil, err
	}
	d, err := parseDescription(data)
	if err != nil {
		return nil, err
	}
	if !isFormat1(files) || !d.misreadInFormat1() {
		return d, nil
	}
	data, err = asReadInFormat1(data, d)
	if err != nil {
		return nil, err
	}
	return parseDescription(data)
}

// readMerges reads byte-level BPE from vocab.json and merges.txt.
func readMerges(files fs.FS) (*description, error) {
	d := &description{
		PreTokenizer: &preTokenizerSettings{Type: "ByteLevel", AddPrefixSpace: new(false)},
		Model:        modelSettings{Type: "BPE"},
	}
	if err := folder.ReadJSON(files, "vocab.json", &d.Model.Vocabulary); err != nil {
		return nil, err
	}
	lines, err := readLines(files, "merges.txt")
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		if line != "" && !strings.HasPrefix(line, "#version") {
			d.Model.Merges = append(d.Model.Merges, mergeRule(line))
		}
	}
	return d, nil
}

// readList reads WordPiece from vocab.txt, which has a token on each line.
func readList(files fs.FS) (*description, error) {
	config := struct {
		Lower        bool  `json:"do_lower_case"`
		SplitChinese bool  `json:"tokenize_chinese_chars"`
		StripAccents *bool `json:"strip_accents"`
	}{Lower: true, SplitChinese: true}
	if err := folder.ReadJSON(files, configFile, &config); err != nil {
		return nil, err
	}
	lines, err := readLines(files, "vocab.txt")
	if err != nil {
		return nil, err
	}
	tokens := vocabulary{}
	for id, token := range lines {
		tokens[token] = id
	}
	cleaning := bertNormaliser{Clean: true, SplitChinese: config.SplitChinese, Lower: config.Lower, StripAccents: config.StripAccents}
	return &description{
		Normaliser:   &normaliserSettings{Type: "BertNormalizer", bertNormaliser: cleaning},
		PreTokenizer: &preTokenizerSettings{Type: "BertPreTokenizer"},
		Model:        modelSettings{Type: "WordPiece", Vocabulary: tokens, UnknownToken: "[UNK]", Prefix: "##", LongestWord: 100},
	}, nil
}

func readLines(files fs.FS, name string) ([]string, error) {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, nil
}
