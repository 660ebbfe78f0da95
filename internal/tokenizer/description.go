package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A description is the part of tokenizer.json that decides the ids. Truncation and
// padding are left to the caller.
type description struct {
	AddedTokens   []addedToken          `json:"added_tokens"`
	Normaliser    *normaliserSettings   `json:"normalizer"`
	PreTokenizer  *preTokenizerSettings `json:"pre_tokenizer"`
	Model         modelSettings         `json:"model"`
	PostProcessor *templateSettings     `json:"post_processor"`
}

type modelSettings struct {
	Type         string     `json:"type"` // older files leave it out
	Vocabulary   vocabulary `json:"vocab"`
	ByteFallback bool       `json:"byte_fallback"`
	Prefix       string     `json:"continuing_subword_prefix"`

	// BPE
	Merges       []mergeRule `json:"merges"`
	Dropout      float64     `json:"dropout"`
	Suffix       string      `json:"end_of_word_suffix"`
	IgnoreMerges bool        `json:"ignore_merges"`

	// WordPiece
	UnknownToken string `json:"unk_token"`
	LongestWord  int    `json:"max_input_chars_per_word"`

	// Unigram
	UnknownID *int32 `json:"unk_id"`
	pieces    []piece
}

// A vocabulary gives the id of each token of BPE or WordPiece.
type vocabulary map[string]int

func (v vocabulary) id(token string) (int32, bool) {
	id, ok := v[token]
	return int32(id), ok
}

// maxID is far above any real vocabulary, and leaves room to count past it in an int32.
const maxID = 1 << 30

func checkID(id int) error {
	if id < 0 || id > maxID {
		return fmt.Errorf("it has a token with the id %d", id)
	}
	return nil
}

// A mergeRule is written "a b" or ["a", "b"].
type mergeRule string

func (m *mergeRule) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(m))
	}
	var pair []string
	if err := json.Unmarshal(data, &pair); err != nil {
		return err
	}
	*m = mergeRule(strings.Join(pair, " "))
	return nil
}

// parseDescription reads the contents of tokenizer.json.
func parseDescription(data []byte) (*description, error) {
	pieces, rest, err := cutPieces(data)
	if err != nil {
		return nil, damaged(err)
	}
	d := new(description)
	if err := json.Unmarshal(rest, d); err != nil {
		return nil, damaged(err)
	}
	d.Model.pieces = pieces
	return d, nil
}

func damaged(cause error) error { return fmt.Errorf("%s is damaged: %w", jsonFile, cause) }

// kind returns the model's type, inferring it from the other fields if the file names none. It
// returns "" if they do not tell.
func (s *modelSettings) kind() string {
	switch {
	case s.Type != "":
		return s.Type
	case s.pieces != nil:
		return "Unigram"
	case s.Merges != nil:
		return "BPE"
	case s.LongestWord > 0:
		return "WordPiece"
	default:
		return ""
	}
}

func (d *description) build() (*Tokenizer, error) {
	t := new(Tokenizer)
	var err error
	t.normalise, err = d.Normaliser.build()
	if err != nil {
		return nil, err
	}
	t.split, err = d.PreTokenizer.build()
	if err != nil {
		return nil, err
	}
	t.model, err = d.buildModel()
	if err != nil {
		return nil, err
	}
	t.addedRaw, t.addedNormalised, err = buildAddedTokens(d.AddedTokens, t.normalise)
	if err != nil {
		return nil, err
	}
	t.Start, t.End, err = d.frame(t.model)
	if err != nil {
		return nil, err
	}
	t.Unknown = t.model.unknown()
	t.Size = max(t.model.size(), int(t.Start)+1, int(t.End)+1)
	for _, token := range d.AddedTokens {
		if !token.Special {
			t.Size = max(t.Size, token.ID+1)
		}
	}
	return t, nil
}

func (d *description) buildModel() (model, error) {
	for _, id := range d.Model.Vocabulary {
		if err := checkID(id); err != nil {
			return nil, err
		}
	}
	if d.Model.ByteFallback {
		return nil, notImplemented("byte_fallback")
	}
	kind := d.Model.kind()
	byteLevel := d.PreTokenizer.endsInByteLevel()
	switch {
	case kind == "":
		return nil, errors.New("it describes no BPE, WordPiece or Unigram model")
	case kind == "BPE" && byteLevel:
		return newBPE(&d.Model)
	case kind == "BPE":
		return nil, notImplemented("BPE without the ByteLevel pre-tokenizer")
	case byteLevel:
		return nil, notImplemented("%s with the ByteLevel pre-tokenizer", kind)
	case kind == "WordPiece":
		return newWordPiece(&d.Model)
	case kind == "Unigram":
		return newUnigram(&d.Model, d.AddedTokens)
	default:
		return nil, notImplemented("the model %q", kind)
	}
}
