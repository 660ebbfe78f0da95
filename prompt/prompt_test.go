package prompt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/prompt"
)

// letters makes a token of each character.
type letters struct{}

func (letters) Encode(text string) []int32 { return []rune(text) }

func Example() {
	template, _ := prompt.New(letters{}, '[', ']', 40)
	earlier, target := template.Turn("Ana", "Hello."), template.Turn("Ben", "Hi.")
	context := template.Context([]prompt.Turn{earlier}, target)
	prompted, blanks := template.Prompted(target, 2, context)
	for _, blank := range blanks {
		prompted[blank] = '_'
	}
	fmt.Println(string(context))
	fmt.Println(string(template.Feels(target)))
	fmt.Println(string(prompted))
	// Output:
	// [ Ana : Hello. * Ben : Hi. *]
	// ][ Ben feels
	// [ Ben may feel_ , Ben may feel_] Ana : Hello. * Ben : Hi. *]
}

func TestCutting(t *testing.T) {
	template, err := prompt.New(letters{}, '[', ']', 26)
	require.NoError(t, err)
	context := func(earlier, speaker, target string) string {
		return string(template.Context([]prompt.Turn{template.Turn("A", earlier)}, template.Turn(speaker, target)))
	}
	long := "abcdefghij" + strings.Repeat("-", 100) + "klmnopqrstuvwxyz"
	assert.Equal(t, "[nopqrstuvwxyz * B : hi *]", context(long, "B", "hi"))
	assert.Equal(t, "[ * B : abcdefgstuvwxyz *]", context("hi", "B", long))
	assert.Equal(t, "[ A : hi * Someone : *]", context("hi", " ", "\n"))

	_, err = prompt.New(letters{}, '[', ']', 25)
	assert.ErrorContains(t, err, "at least 26")
}

func TestTheTargetAlwaysSurvives(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		limit, text := rapid.IntRange(26, 60).Draw(t, "limit"), rapid.StringMatching(`[a-z]{0,90}`)
		template, err := prompt.New(letters{}, '[', ']', limit)
		require.NoError(t, err)
		turn := template.Turn(text.Draw(t, "speaker"), "x"+text.Draw(t, "text"))
		context := template.Context(slices.Repeat([]prompt.Turn{turn}, rapid.IntRange(0, 5).Draw(t, "earlier")), turn)
		require.LessOrEqual(t, len(context), limit)
		require.Regexp(t, `^\[[^*]* \* \w+ : \w+ \*\]$`, string(context))

		prompted, _ := template.Prompted(turn, 2, context)
		longest, _ := template.Longest()
		require.LessOrEqual(t, len(prompted), longest)
	})
}

// metered is letters, and counts the bytes that it is given.
type metered struct{ bytes int }

func (m *metered) Encode(text string) []int32 {
	m.bytes += len(text)
	return []rune(text)
}

func TestOnlyTheEndsOfALongTurnAreTokenised(t *testing.T) {
	tokenizer := new(metered)
	template, err := prompt.New(tokenizer, '[', ']', 128)
	require.NoError(t, err)
	long := strings.Repeat("😀", 1<<18)
	context := template.Context(nil, template.Turn(long, "Hello"+long+"bye"))
	assert.Regexp(t, `: Hello😀+bye \*\]$`, string(context))
	assert.Less(t, tokenizer.bytes, 16<<10)
}
