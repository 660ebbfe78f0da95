package dataset_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
)

var transcripts = map[string]sample{
	"plain":             {"Ana: Hi: you\nDr. Ben O'Neil:  at 10:30 | 11 | 12 ", "1[Ana|Hi: you|, Dr. Ben O'Neil|at 10:30 | 11 | 12|]"},
	"spaced":            {"  Ana : Hi\n\nBen:\n\n\u200eAna\u00a0Li\u202f:\u00a0Hi\n李：你好", "1[Ana|Hi|, Ben||, Ana Li|Hi|, 李|你好|]"},
	"several lines":     {"Ana: Look\nhttps://example.com\n\nWell, here it is: none\nmessage\nBen: :-(", "1[Ana|Look\nhttps://example.com\n\nWell, here it is: none\nmessage|, Ben|:-(|]"},
	"timed":             {"[00:00:01] Raman, Priya: Hi\nNote: this too\n[00:00:04] (laughter)", "1[Raman, Priya|Hi\nNote: this too|, |(laughter)|]"},
	"timed, bare":       {"10:32 AM - Ana: Hi\n10:33 AM - Ben: Yo", "1[Ana|Hi|, Ben|Yo|]"},
	"timed, after":      {"Ana (00:01): Hi\nBen [0:05]:\nYo", "1[Ana|Hi|, Ben|Yo|]"},
	"timed, above":      {"Ana Li  0:01\nHi\n\nBen  0:05\nYo: you", "1[Ana Li|Hi|, Ben|Yo: you|]"},
	"newest first":      {"[10:03] Ana: c\n[10:02] Ben: b\n[10:01] Ana: a", "1[Ana|a|, Ben|b|, Ana|c|]"},
	"a title":           {"Weekly meeting of the board\nAna: Hi\nBen: Yo", "1[Ana|Hi|, Ben|Yo|]"},
	"an export's title": {"Exported: today\nby Ana\n[4/3/26, 09:00] Ana: Hi", "1[Ana|Hi|]"},
	"clocks go back":    {"25/10/26, 01:50 - Ana: a\n25/10/26, 01:55 - Ana: b\n25/10/26, 01:05 - Ben: c", "1[Ana|a|, Ana|b|, Ben|c|]"},
	"Android": {`3/4/26, 9:00 AM - Messages and calls are end-to-end encrypted.
3/4/26, 9:01 AM - Ana changed the group name to "Plan: B"
3/4/26, 9:02 AM - +44 7700 900123: List:
eggs: 6
[10:00] milk
3/4/26, 9:03 AM - Ben 🎸: <Media omitted>
3/4/26, 9:03 AM - Ben 🎸: <Medien ausgeschlossen>
Look!
3/4/26, 9:04 AM - Ana: This message was deleted
3/4/26, 9:05 AM - Ana: <3 <This message was edited>`, "1[+44 7700 900123|List:\neggs: 6\n[10:00] milk|, Ben 🎸|Look!|, Ana|<3|]"},
	"iOS": {"[04.03.26, 09:00:00] Family: \u200eAna created this group\n\u200e[04.03.26, 09:01:00] Ana: \u200eimage omitted\n" +
		"[04.03.26, 09:02:00] \u202a+49 30 1\u202c: Nice \u200e<attached: 1.jpg>", "1[+49 30 1|Nice|]"},
}

func TestTranscripts(t *testing.T) { readsAs(t, dataset.Options{}, transcripts) }

func TestWhatsAppInOtherLocales(t *testing.T) {
	for _, stamp := range []string{
		"1/15/25, 10:32\u202fPM", "15/01/2025, 22:32", "15.01.25, 22:32", "2025-01-15 22 h 32", "15/1/25, 10:32\u00a0p.\u00a0m.", "15.1.2025 klo 22.32",
		"15/01/2025 à 22:32", "15-01-2025 22:32", "2025/1/15 下午10:32", "2025. 1. 15. 오후 10:32", "2025년 1월 15일 오후 10:32", "15.01.25 г., 22:32 ч.",
		"١٥\u200f/١\u200f/٢٠٢٥، ١٠:٣٢ م", "15/1/25, 10:32 ночи",
	} {
		for _, form := range []string{"%s - Ana: Hi - you\nthere\n%[1]s - Ana left\n%[1]s - Ben: Yo", "[%s] Ana: Hi - you\nthere\n[%[1]s] Ben: Yo"} {
			got, err := decode(fmt.Sprintf(form, stamp))
			require.NoError(t, err, stamp)
			require.Equal(t, "1[Ana|Hi - you\nthere|, Ben|Yo|]", brief(got), stamp)
			if at := got[0].Utterances[0].Time; strings.HasSuffix(stamp, "ночи") {
				assert.Zero(t, at, "an unknown half of the day is not guessed")
			} else {
				assert.Equal(t, "2025-01-15 22:32", at.Format("2006-01-02 15:04"), stamp)
			}
		}
	}
}

var subtitles = map[string]sample{
	"Teams": {"WEBVTT\n\nNOTE made\nby hand\n\nab/1-0\n00:00:01.000 --> 00:00:02.000 align:start\n<v Li, Ana>OK: if a<b,\nNOTE it &amp; go</v>\n\n" +
		"00:02.000 --> 00:03.000\nGood.\n\n00:03.000 --> 00:04.000\n<v.loud\u00a0Ben><i>No</i>\n<v Cy>Yes",
		"1[Li, Ana|OK: if a<b, NOTE it & go|, |Good.|, Ben|No|, Cy|Yes|]"},
	"Zoom": {"WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nAna Li (she/her): So: well\n\n2\n00:00:02.000 --> 00:00:03.000\nBen's iPhone: 42",
		"1[Ana Li (she/her)|So: well|, Ben's iPhone|42|]"},
	"a film": {"1\n00:00:01,000 --> 00:00:02,000\n{\\an8}Listen: <font color=\"red\">no</font>\n2\n00:00:02,000 --> 00:00:03,000\n- Why?\n- Because.\n\n" +
		"3\n00:00:03,000 --> 00:00:04,000\nOne\n\nmore", "1[|Listen: no|, |Why?|, |Because.|, |One more|]"},
}

func TestSubtitles(t *testing.T) {
	readsAs(t, dataset.Options{}, subtitles)
	refuses(t, dataset.Options{}, map[string]string{
		"WEBVTT\n\nsecret": "f:3: the cue has no line of times",
		"1\n00:00:01,000 --> 00:00:02,000\na\n\n2\n00:00:02 -> 3\nsecret": "f:5: the cue has no line of times",
	})
}

var documents = map[string]sample{
	"a chat model's": {`{"messages": [{"role": "system", "content": "Be kind"}, {"role": "user", "name": "Ana", "content": [{"type": "text", "text": "Look"}, {"type": "image_url"}]},` +
		` {"role": "assistant", "content": null, "tool_calls": []}, {"role": "tool", "content": "{}"}, {"role": "assistant", "content": "Nice"}]}`, "1[Ana|Look|, assistant|Nice|]"},
	"Whisper": {"{\n\"text\": \"All\",\n\"segments\": [\n{\"id\": 0, \"start\": 0.0, \"text\": \" Hi\", \"tokens\": [1]},\n{\"id\": 1, \"start\": 2.5, \"text\": \" Yo\"}]\n}", "1[|Hi|, |Yo|]"},
	"a list of rows": {"[\n" + `{"Author": {"name": "Ben"}, "Message": "b", "ts": "1773502014.000200"},` + "\n" + `{"Author": {"name": "Ana"}, "Message": "a", "ts": "1773502013.000100"}]`,
		"1[Ana|a|, Ben|b|]"},
	"a list of chats": {`{"conversations": [{"id": "x", "turns": [{"from": "human", "value": "a"}]}, {"turns": [{"text": "b"}]}]}`, "x[human|a|] 2[|b|]"},
	"single texts":    {`{"text": "a"}` + "\n" + `{"text": "b"}`, "1[|a|] 2[|b|]"},
}

func TestJSONDocuments(t *testing.T) { readsAs(t, dataset.Options{}, documents) }

// The speakers are those that a person sees in each file, turn by turn.
func TestRealTranscripts(t *testing.T) {
	for pattern, want := range map[string]string{
		"vtt/zoom*": "Priya Raman,Tom Ableton,Priya Raman", "srt/*": "Alice,Bob", "plain/*": "Alice,Bob,Bob",
		"vtt/teams*":  strings.NewReplacer("A", "Speaker A", "B", "Speaker B").Replace("A,A,,A,B,B,B,A,B,A,A,B,A"),
		"whisper/*":   "SPEAKER_00,SPEAKER_00,SPEAKER_01",
		"whatsapp/i*": "John,Sarah", "whatsapp/a*": "John,John,Sarah,Sarah",
		"openai/*": strings.Repeat("user,assistant,", 6) + "assistant,user,assistant",
	} {
		paths, err := filepath.Glob(fixture.Corpus(t, "transcripts", pattern))
		require.NoError(t, err)
		require.Len(t, paths, 1)
		conversations, err := dataset.Read(paths[0], dataset.Options{})
		require.NoError(t, err)
		var speakers []string
		for _, c := range conversations {
			for _, u := range c.Utterances {
				speakers = append(speakers, u.Speaker)
			}
		}
		assert.Equal(t, want, strings.Join(speakers, ","), pattern)
	}
}
