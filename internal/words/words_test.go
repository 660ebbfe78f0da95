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

func TestHighlight(t *testing.T) {
	for _, c := range []struct{ text, phrases, want string }{
		{"I DON’T know, I don't", "don't know", "I |DON’T know|, I don't"},
		{"No, no, no", "<s> no;no </s>", "|No|, no, |no"},
		{"İİ so ba\u00add ❤️!", "bad;❤", "İİ so |ba\u00add| |❤️|!"},
		{"a b c d", "a b;b c", "|a b c| d"},
		{"knowing", "know;<other-speaker> <ended> ?;", "knowing"},
		{"", "<s> </s>", ""},
	} {
		assert.Equal(t, c.want, strings.Join(words.Highlight(c.text, strings.Split(c.phrases, ";")), "|"))
	}
}
