// Package tokenizer turns text into the ids that Hugging Face's tokenizers give.
package tokenizer

import (
	"fmt"
	"strings"
)

// A Tokenizer is byte-level BPE or WordPiece. It is safe for concurrent use.
type Tokenizer struct {
	Start, End int32 // <s> and </s>, or [CLS] and [SEP]
	Size       int   // above every id

	encode func(string) []int32
}

// Encode adds no special token and finds none: a typed "<mask>" is plain text. A
// run of invalid UTF-8 reads as one U+FFFD.
func (t *Tokenizer) Encode(text string) []int32 {
	return t.encode(strings.ToValidUTF8(text, "\uFFFD"))
}

// Words encodes text as it stands in the middle of a sentence.
func (t *Tokenizer) Words(text string) []int32 {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	return t.Encode(" " + text)
}

// Fit returns an error unless a model with this many embeddings knows every id.
func (t *Tokenizer) Fit(vocabulary int) error {
	if t.Size > vocabulary {
		return fmt.Errorf("the tokenizer has %d tokens and the model %d: use the model's own tokenizer", t.Size, vocabulary)
	}
	return nil
}

type vocabulary map[string]int

// id sets *missing if there is no such token.
func (v vocabulary) id(token string, missing *error) int32 {
	id, ok := v[token]
	if !ok || id < 0 {
		*missing = fmt.Errorf("it has no token %q", token)
	}
	return int32(id)
}

func (v vocabulary) size() (n int) {
	for _, id := range v {
		n = max(n, id+1)
	}
	return n
}
