package dataset_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// follow returns the turns that came one by one, and the conversations that did not.
func follow(r io.Reader) (live string, whole []erc.Conversation, err error) {
	c := erc.Conversation{ID: "1"}
	whole, err = dataset.Follow(r, "f", dataset.Options{}, func(u erc.Utterance) error {
		c.Utterances = append(c.Utterances, u)
		return nil
	})
	return brief([]erc.Conversation{c}), whole, err
}

func TestATranscriptReadsTheSameWholeOrLive(t *testing.T) {
	for text, want := range map[string]string{
		"Ana: Hi: you\nDr. Ben O'Neil:  at 10:30 | 11 | 12 ":          "1[Ana|Hi: you|, Dr. Ben O'Neil|at 10:30 | 11 | 12|]",
		"\ufeff\r\n  Ana : Hi\r\n\r\nBen:\r\n":                        "1[Ana|Hi|, Ben||]",
		"\u200eAna\u00a0Li\u202f:\u00a0Hi":                            "1[Ana Li|Hi|]",
		"李：你好\rZoe\u0301:\tHi":                                        "1[李|你好|, Zoé|Hi|]",
		"Ana: Look\nhttps://example.com\nWell, here it is: none\n:-(": "1[Ana|Look|, Ana|https://example.com|, Ana|Well, here it is: none|, Ana|:-(|]",
	} {
		conversations, err := decode(text)
		require.NoError(t, err)
		assert.Equal(t, want, brief(conversations))

		live, whole, err := follow(iotest.OneByteReader(strings.NewReader(text)))
		require.NoError(t, err)
		assert.Equal(t, want, live)
		assert.Empty(t, whole)
	}
}

func TestFollowingWhatIsNoTranscript(t *testing.T) {
	for text, want := range map[string]string{
		"\nI love it, really!\n":                      "1[|I love it, really!|]",
		`{"speaker": "Ana", "text": "Hi"}`:            "1[Ana|Hi|]",
		meldHeader + "1,Hi: you,Ana,joy,positive,7,0": "7[Ana|Hi: you|joy]",
	} {
		live, whole, err := follow(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, want+" 1[]", brief(whole)+" "+live)
	}
	for text, want := range map[string]string{
		"":                             "f: the file is empty",
		"when,what\n1,2":               "--format transcript",
		"Ana: Hi\nBen: caf\xe9":        "f:2: this is not UTF-8",
		"Export: March\n" + meldHeader: "f:2: this is a table's header",
		"Ana: " + strings.Repeat("a", erc.MaxUtteranceBytes): "f:1: erc: input too large",
	} {
		_, _, err := follow(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}
