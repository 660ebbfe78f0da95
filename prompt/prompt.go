// Package prompt lays out the token sequences that MPLP reads: a target utterance
// in its context, "speaker feels", and the history and experience prompts.
//
// Every piece is tokenised once, after a space, and sequences are joined and cut as
// ids. Special tokens therefore come from the template alone, never from text.
package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/erc/erc/internal/words"
)

// A Tokenizer turns plain text into ids, with no special token among them.
type Tokenizer interface {
	Encode(text string) []int32
}

// maxName is how many tokens of a speaker's name are kept.
const maxName = 16

// A Template is safe for concurrent use.
type Template struct {
	tokenizer                          Tokenizer
	start, end                         int32
	limit                              int
	colon, star, comma, feels, mayFeel []int32
}

// New returns a template whose contexts have at most limit tokens, counting the
// special tokens start and end, which BART writes <s> and </s>.
func New(tokenizer Tokenizer, start, end int32, limit int) (*Template, error) {
	t := &Template{tokenizer: tokenizer, start: start, end: end, limit: limit}
	t.colon = t.Words(":")
	t.star = t.Words("*")
	t.comma = t.Words(",")
	t.feels = t.Words("feels")
	t.mayFeel = t.Words("may feel")
	if least := t.frame() + maxName + 2; limit < least {
		return nil, fmt.Errorf("a context of %d tokens leaves no room for text: allow at least %d", limit, least)
	}
	return t, nil
}

// frame counts the tokens of a context that are neither a name nor text.
func (t *Template) frame() int { return 2 + 2*len(t.star) + len(t.colon) }

// Words tokenises text as it stands in the middle of a sentence.
func (t *Template) Words(text string) []int32 {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	return t.tokenizer.Encode(" " + text)
}

// A Turn is a tokenised utterance. Its size is bounded however long the text was.
type Turn struct{ name, text []int32 }

// Turn tokenises an utterance, and of a long one only the two ends. A speaker with no name is "Someone".
func (t *Template) Turn(speaker, text string) Turn {
	name := cmp.Or(strings.TrimSpace(speaker), "Someone")
	return Turn{name: words.First(t.Words, name, maxName), text: words.Ends(t.Words, text, t.limit)}
}

// ends returns at most n ids, leaving out the middle.
func ends(ids []int32, n int) []int32 {
	if len(ids) <= n {
		return ids
	}
	return slices.Concat(ids[:n-n/2], ids[len(ids)-n/2:])
}

// Context is the encoder's input in stage 1 (eq. 1):
//
//	<s> Ana : Hello. Ben : Hi. * Ana : You are late. * </s>
//
// Over the limit, the oldest tokens go first. A target that is too long by itself
// loses its middle.
func (t *Template) Context(earlier []Turn, target Turn) []int32 {
	room := t.limit - t.frame() - len(target.name)
	text := ends(target.text, room)
	var before []int32
	for _, turn := range earlier {
		before = append(before, turn.name...)
		before = append(before, t.colon...)
		before = append(before, turn.text...)
	}
	room -= len(text)
	before = before[max(0, len(before)-room):]
	return slices.Concat([]int32{t.start}, before, t.star, target.name, t.colon, text, t.star, []int32{t.end})
}

// Feels is the decoder's input (eq. 2), up to the word that it would predict:
//
//	</s> <s> Ana feels
func (t *Template) Feels(target Turn) []int32 {
	return slices.Concat([]int32{t.end, t.start}, target.name, t.feels)
}

// Prompted is the encoder's input in stage 2 (eq. 8, 12 and 13): a prompt for each
// of n vectors, and then a context, uncut.
//
//	<s> Ana may feel _ , Ana may feel _ </s> Ana : Hello. * Ben : Hi. * </s>
//
// It also returns the places of the blanks, whose embeddings the vectors replace.
func (t *Template) Prompted(target Turn, n int, context []int32) (ids []int32, blanks []int) {
	if n == 0 {
		return context, nil
	}
	ids = []int32{t.start}
	for i := range n {
		if i > 0 {
			ids = append(ids, t.comma...)
		}
		ids = append(ids, target.name...)
		ids = append(ids, t.mayFeel...)
		blanks = append(blanks, len(ids))
		ids = append(ids, t.start) // any id would do
	}
	return slices.Concat(ids, []int32{t.end}, context[1:]), blanks
}

// Longest returns the most tokens that Prompted, with two vectors, and Feels can give.
func (t *Template) Longest() (prompted, feels int) {
	turn := Turn{name: make([]int32, maxName)}
	ids, _ := t.Prompted(turn, 2, make([]int32, t.limit))
	return len(ids), len(t.Feels(turn))
}
