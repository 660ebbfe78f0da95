package normalise

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc/internal/fixture"
)

func check(t *testing.T, v Version, cases map[string]string) {
	t.Helper()
	for message, want := range cases {
		assert.Equal(t, want, strings.Join(strings.Fields(v.Text(message)), " "), message)
	}
}

func TestVersion1(t *testing.T) {
	check(t, Spelling, map[string]string{
		"I said NO!":       "I said ^ NO!",
		"It’s\n  fine…":    "It's fine...",
		"ok😡😡😡":            "ok [pouting face]",
		"👍🏽 ❤️":            "[thumbs up sign] [heavy black heart]",
		"ＷＨＹ 20° A4 你好":    "^ WHY 20° A4 你好",
		"> no :sob: @ana ": "> no :sob: @ana",
	})
}

func TestSpelling(t *testing.T) {
	check(t, OwnWords, map[string]string{
		"WHERE IS IT? I paid":          "^ where is it? I paid",
		"order QX1000000, 我的PIN码":      "order QX1000000, 我的PIN码",
		"noooooo!!!!!!":                "nooo!!!",
		"ok😡😡😡 🇧🇷":                     "ok [pouting face]",
		"🤦🏻\u200d♀️":                   "[face palm] [female sign]",
		":sob::sob: :+1::skin-tone-3:": "[loudly crying face] [thumbs up sign]",
		"at 10:30:15 :nonesuch:":       "at 10:30:15 :nonesuch:",
		"می\u200cخواهم क्\u200dष":      "می\u200cخواهم क्\u200dष",
		"you &amp; me &lt;3":           "you & me <3",
	})
}

func TestOnlyTheFirstEmojiOfAFloodAreNamed(t *testing.T) {
	text := OwnWords.Text(strings.Repeat("😡😭", 500) + " refund")
	assert.Equal(t, maxEmoji, strings.Count(text, "["))
	assert.True(t, strings.HasSuffix(text, " refund"))
}

func TestAddresses(t *testing.T) {
	check(t, OwnWords, map[string]string{
		"see https://example.com/i-hate-you?x=1.": "see [link] .",
		"请看http://example.com/a太差了":               "请看 [link] 太差了",
		"write to angry.ana@example.com":          "write to [link]",
		"@SadShop <@U012> fix it @ once":          "fix it @ once",
	})
}

func TestQuotedMailIsLeftOut(t *testing.T) {
	const reply, complaint = "It ships today.", "This is a disgrace!"
	for _, below := range []string{
		"\n\n> " + complaint,
		"\r\n\r\nOn Mon, 4 Jan 2027 at 09:12, Ana <ana@example.com> wrote:\r\n\r\n&gt; " + complaint,
		"\n\nOn Mon, Jan 4, 2027 at 9:12 AM Ana Lima <\nana@example.com> wrote:\n" + complaint,
		" On Mon, Jan 4, 2027 at 9:12 AM Ana <ana@example.com> wrote: " + complaint,
		"\n\nAm 04.01.2027 um 09:12 schrieb Ana Lima:\n" + complaint,
		"\nLe 4 janv. 2027 à 09:12, Ana a écrit :\n" + complaint,
		"\n2027年1月4日(月) 9:12 Ana <ana@example.com>:\n" + complaint,
		"\n-----Original Message-----\nFrom: Ana\nSent: Monday 9:12\nTo: Shop\nSubject: Awful\n\n" + complaint,
		"\n\nVon: Ana <ana@example.com>\nAn: Shop\n\n" + complaint,
		"\n\n------------------------------\n\nAna Lima, Jan 4, 2027, 09:12 UTC\n\n" + complaint,
		"\n-- \nBen\nWe love our customers!",
		"\n\nKind regards,\nBen Okafor\nHappiness Officer\n\n> " + complaint,
		"\n\nSent from my iPhone",
	} {
		check(t, OwnWords, map[string]string{reply + below: reply})
	}
}

func TestTheSendersOwnWordsAreKept(t *testing.T) {
	check(t, OwnWords, map[string]string{
		"Ben wrote:\n> It ships today.\nLiar!\n> Sorry.\nToo late.":    "Liar! Too late.",
		"From: ana@example.com\nSubject: Order\n\nI am furious.":       "I am furious.",
		"Hello.\nThanks,\nAna\nP.S. Never again!":                      "Hello. ^ p.s. Never again!",
		"Hello.\nAt 10:30 you wrote:\nsoon\nLiar!":                     "Hello. At 10:30 you wrote: soon Liar!",
		"My trip:\nFrom: Rome\nTo: Oslo\nDate: 4 May\nand you lost it": "My trip: From: Rome To: Oslo Date: 4 May and you lost it",
		"Hello.\nThanks\nbut it is still broken":                       "Hello. Thanks but it is still broken",
		">:( again":                                                    ">:( again",
		"Warning: they are thieves\nStay away":                         "Warning: they are thieves Stay away",
		"it`s bad, don`t buy":                                          "it`s bad, don`t buy",
	})
}

func TestLogsAndCodeBecomeAMark(t *testing.T) {
	check(t, OwnWords, map[string]string{
		"I get:\njava.lang.IllegalStateException: fatal\n\tat a.B.kill(B.java:12)\nAgain!":                "I get: [code] Again!",
		"Traceback (most recent call last):\n  File \"a.py\", line 1\n    die(x.y)\nValueError: horrible": "[code]",
		"panic: dead\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/a.go:8 +0x1d":                         "[code]",
		"2027-01-04 09:12:01,004 ERROR disaster":                                                          "[code]",
		"run `kill -9` or ```\n> panic()\n``` please":                                                     "run [code] or [code] please",
	})
}

func TestSampleIsBoundedAndKeepsBothEnds(t *testing.T) {
	fixture.Property(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]string{"😡", "a b ", "> 很差\n", "x"}).Draw(t, "unit")
		message := "first" + strings.Repeat(unit, rapid.IntRange(0, 1<<17).Draw(t, "units")) + "last"
		sample := Sample(message)
		require.LessOrEqual(t, len(sample), SampleBytes+SampleBytes/8)
		require.True(t, utf8.ValidString(sample))
		require.True(t, strings.HasPrefix(sample, "first"))
		require.True(t, strings.HasSuffix(sample, "last"))
		if len(message) <= SampleBytes {
			require.Equal(t, message, sample)
		}
	})
}

func BenchmarkText(b *testing.B) {
	for name, message := range map[string]string{
		"chat":       "@shop I ordered on Monday: it is STILL not here 😡",
		"emoji":      strings.Repeat("😡😭", 1<<17),
		"blank":      strings.Repeat("\n", 1<<20),
		"many lines": strings.Repeat("From: a\n", 1<<17),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Latest.Text(message)
			}
		})
	}
}
