// Package tokenizer turns text into the ids that Hugging Face's tokenizers give.
//
// Text passes through the steps that tokenizer.json names. Added tokens are found, a
// normaliser cleans the rest, a pre-tokenizer cuts it into words, and a model (BPE,
// WordPiece or Unigram) splits each word into tokens.
package tokenizer

import (
	"fmt"
	"strings"
)

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	Start, End int32 // the special tokens around a sequence, such as <s> and </s>
	Unknown    int32 // stands for text that the vocabulary cannot spell; -1 if it spells all text
	Size       int   // above Start, End and every id that Encode can give

	addedRaw        addedTokens // found before normalising
	addedNormalised addedTokens // found after it
	normalise       normaliser
	split           preTokenizer
	model           model
}

// A wordEncoder appends the ids of a word's tokens to ids.
type wordEncoder func(ids []int32, word string) []int32

// A model splits words into tokens.
type model interface {
	// newWordEncoder returns an encoder that reuses its buffers from word to word.
	// It is not safe for concurrent use, so each call of Encode makes its own.
	newWordEncoder() wordEncoder
	// id looks up a token as the vocabulary writes it.
	id(token string) (int32, bool)
	// unknown returns the value for Tokenizer.Unknown.
	unknown() int32
	// size is above every id that a word encoder can give.
	size() int
}

// Encode returns the token ids of text. It adds no special token and finds none: a typed "<mask>"
// is plain text. A run of invalid UTF-8 reads as one U+FFFD.
func (t *Tokenizer) Encode(text string) []int32 {
	text = strings.ToValidUTF8(text, "\uFFFD")
	ids := make([]int32, 0, len(text)/3+1)
	encodeWord := t.model.newWordEncoder()

	onToken := func(id int32) { ids = append(ids, id) }
	onWord := func(word string) { ids = encodeWord(ids, word) }
	onNormalised := func(part string) { t.split(part, onWord) }
	onRaw := func(part string) { t.addedNormalised.split(t.normalise(part), onNormalised, onToken) }
	t.addedRaw.split(text, onRaw, onToken)
	return ids
}

// Words encodes text as it would stand in the middle of a sentence: trimmed, and with one space
// before it.
func (t *Tokenizer) Words(text string) []int32 {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	return t.Encode(" " + text)
}

// Fit returns an error unless a model with this many embeddings knows every id. A
// special token that is never used, such as <mask>, needs no embedding.
func (t *Tokenizer) Fit(vocabulary int) error {
	if t.Size > vocabulary {
		return fmt.Errorf("the tokenizer has %d tokens and the model %d: use the model's own tokenizer", t.Size, vocabulary)
	}
	return nil
}

// notImplemented returns the error for a setting that erc lacks and that would change the ids.
func notImplemented(format string, args ...any) error {
	return fmt.Errorf("erc does not implement %s", fmt.Sprintf(format, args...))
}

func missingToken(token string) error {
	return fmt.Errorf("it has no token %q", token)
}
