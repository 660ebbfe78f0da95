package words_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/erc/erc/internal/words"
)

func TestAll(t *testing.T) {
	for text, want := range map[string]string{
		"Don’t  SHOUT!!":        "don't shout ! !",
		"'tis the dogs' uh-huh": "' tis the dogs ' uh - huh",
		"Cafe\u0301 CAFÉ":       "café café",
		"ok👍❤️":                 "ok 👍 ❤",
		"我很好abc":                "我 很 好 abc",
		"नमस्ते दुनिया":         "नमस्ते दुनिया",
		"a\u200bb\x00c\xff":     "a b c \uFFFD",
		" \n":                   "",
	} {
		assert.Equal(t, want, strings.Join(slices.Collect(words.All(text)), " "))
	}
}
