package words_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/tokenizer"
	"github.com/erc/erc/internal/words"
)

func TestTheEndsOfALongTextAreThoseOfItsWholeEncoding(t *testing.T) {
	const n, long = 20, 60_001
	dirs := []string{fixture.Path("tiny-bart"), fixture.Path("tiny-bert"), fixture.Path("tiny-xlm-roberta")}
	for _, dir := range dirs {
		tk, err := tokenizer.Load(os.DirFS(dir))
		require.NoError(t, err)
		for _, unit := range []string{"The van's late,  again!\n", "😀", "ha", "lol", "o", "!", "é ", "\xff", " ", "\u200b"} {
			for _, size := range []int{0, 30, 1400, 5000, long} {
				text := "So it began " + strings.Repeat(unit, size/len(unit))
				whole := tk.Words(text)
				assert.Equal(t, whole[:min(n, len(whole))], words.First(tk.Words, text, n), "%q, %d bytes", unit, size)
				if len(whole) > 2*n {
					whole = slices.Concat(whole[:n], whole[len(whole)-n:])
				}
				assert.Equal(t, whole, words.Ends(tk.Words, text, n), "%q, %d bytes", unit, size)
			}
		}
	}
}

func TestPrivate(t *testing.T) {
	for text, want := range map[string]string{
		"PIN 4821.":                    "4821",
		"4 8 2 1 or 123, ok":           "4 8 2 1",
		"order ab12345x":               "ab12345x",
		"mail <Ana.B@example.com>!":    "ana . b @ example . com",
		"thanks @ana. Meet @ 10 to 12": "",
	} {
		tokens := slices.Collect(words.All(text))
		var got []string
		for _, place := range words.Private(text) {
			got = append(got, tokens[place])
		}
		assert.Equal(t, want, strings.Join(got, " "), text)
	}
}
