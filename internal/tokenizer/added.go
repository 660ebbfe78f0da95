package tokenizer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An addedToken is matched whole, wherever it stands, before text is cut into words.
// One that is Normalised is looked for in the normalised text.
type addedToken struct {
	ID         int    `json:"id"`
	Content    string `json:"content"`
	Special    bool   `json:"special"`
	Normalised bool   `json:"normalized"` //nolint:misspell // Hugging Face's key
	StripLeft  bool   `json:"lstrip"`     // swallows the white space before it
	StripRight bool   `json:"rstrip"`     // swallows the white space after it
	SingleWord bool   `json:"single_word"`
}

func isOrdinary(t addedToken) bool { return !t.Special }

// addedTokens finds added tokens in text. The zero value finds none.
type addedTokens struct {
	tokens     []addedToken
	contents   *trie     // gives a place in tokens
	firstBytes [256]bool // spares a look in the trie at most places
}

// buildAddedTokens returns two matchers: one for the tokens that are looked for in raw text, and
// one for those that are looked for in normalised text.
func buildAddedTokens(tokens []addedToken, normalise normaliser) (raw, normalised addedTokens, err error) {
	var before, after []addedToken
	for _, token := range tokens {
		if err := checkID(token.ID); err != nil {
			return raw, normalised, err
		}
		if token.SingleWord && !token.Special {
			return raw, normalised, notImplemented("single_word, which the added token %q sets", token.Content)
		}
		if token.Normalised {
			token.Content = normalise(token.Content)
			after = append(after, token)
		} else {
			before = append(before, token)
		}
	}
	return newAddedTokens(before), newAddedTokens(after), nil
}

// newAddedTokens returns a matcher for the tokens. If all are special it returns the zero value,
// because special tokens in text are left as text.
func newAddedTokens(tokens []addedToken) addedTokens {
	if !slices.ContainsFunc(tokens, isOrdinary) {
		return addedTokens{}
	}
	chars := 0
	for _, token := range tokens {
		chars += utf8.RuneCountInString(token.Content)
	}
	a := addedTokens{tokens: tokens, contents: newTrie(chars)}
	for i, token := range tokens {
		if token.Content != "" {
			a.contents.insert([]byte(token.Content), int32(i))
			a.firstBytes[token.Content[0]] = true
		}
	}
	return a
}

// split cuts text at its added tokens, calling onToken for each and onText for the parts between
// them, in order. Special tokens are left as text. Of tokens that overlap, the leftmost wins, and
// then the longest.
func (a *addedTokens) split(text string, onText func(string), onToken func(int32)) {
	reported := 0 // bytes of text
	for at := 0; a.contents != nil && at < len(text); {
		token, length := a.match(text[at:])
		if length == 0 {
			at++
			continue
		}
		start := at
		at += length
		if token.Special {
			continue // text stays text
		}
		before := text[min(reported, start):start]
		if token.StripLeft {
			before = strings.TrimRightFunc(before, unicode.IsSpace)
		}
		if before != "" {
			onText(before)
		}
		onToken(int32(token.ID))
		reported = max(reported, at)
		if token.StripRight {
			reported = len(text) - len(strings.TrimLeftFunc(text[reported:], unicode.IsSpace))
		}
	}
	if reported < len(text) {
		onText(text[reported:])
	}
}

// match returns the longest token with which text starts, or a length of 0.
func (a *addedTokens) match(text string) (token *addedToken, length int) {
	if !a.firstBytes[text[0]] {
		return nil, 0
	}
	place, length := a.contents.longestPrefix(text)
	return &a.tokens[place], length
}
