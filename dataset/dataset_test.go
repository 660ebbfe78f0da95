package dataset_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
)

func Example() {
	const lines = `{"conversation": "late", "speaker": "Ana", "text": "Again?!", "label": "anger"}
{"conversation": "late", "speaker": "Ben", "text": "Sorry."}`
	conversations, _ := dataset.Decode(strings.NewReader(lines), "chat.jsonl", dataset.Options{})
	fmt.Println(conversations[0].ID, len(conversations[0].Utterances), erc.CountLabels(conversations))
	// Output: late 2 map[anger:1]
}

// brief writes conversations as "id[speaker|text|label, ...]".
func brief(conversations []erc.Conversation) string {
	var all []string
	for _, c := range conversations {
		var turns []string
		for _, u := range c.Utterances {
			turns = append(turns, u.Speaker+"|"+u.Text+"|"+u.Label)
		}
		all = append(all, c.ID+"["+strings.Join(turns, ", ")+"]")
	}
	return strings.Join(all, " ")
}

func decode(text string) ([]erc.Conversation, error) {
	return dataset.Decode(strings.NewReader(text), "f", dataset.Options{})
}

const meldHeader = "Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID\n"

// resaved returns a text as other programs would save it.
func resaved(t *testing.T, text string) []string {
	t.Helper()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return []string{text, "\uFEFF" + text, "\n" + text + "\n\n", strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16}
}

// A sample is a file, and its conversations as brief writes them.
type sample struct{ text, want string }

// readsAs checks samples however they are saved, read whole and as a stream.
func readsAs(t *testing.T, o dataset.Options, samples map[string]sample) {
	t.Helper()
	for name, c := range samples {
		for _, text := range resaved(t, c.text) {
			got, err := dataset.Decode(iotest.OneByteReader(strings.NewReader(text)), "f", o)
			if assert.NoError(t, err, name) {
				assert.Equal(t, c.want, brief(got), name)
			}
		}
		streamed, err := joined(dataset.Stream(filepath.Join(fixture.Write(t, map[string]string{"f": c.text}), "f"), dataset.StreamOptions{Options: o}))
		require.NoError(t, err, name)
		whole, _ := dataset.Decode(strings.NewReader(c.text), "f", o)
		assert.ElementsMatch(t, whole, streamed, name)
	}
}

// refuses checks that each file gets its error, which quotes no text.
func refuses(t *testing.T, o dataset.Options, files map[string]string) {
	t.Helper()
	for text, want := range files {
		_, err := dataset.Decode(strings.NewReader(text), "f", o)
		if assert.Error(t, err, "%.80q", text) {
			assert.Contains(t, withFixes(err), want)
			assert.NotContains(t, err.Error(), "secret")
			assert.NotRegexp(t, `--[a-z]`, err.Error(), "only the command knows its flags")
		}
	}
}

// withFixes writes an error, and then each of its fixes as "[Option=Value]".
func withFixes(err error) string {
	var text strings.Builder
	fmt.Fprint(&text, err)
	if fixable, ok := errors.AsType[*dataset.OptionError](err); ok {
		for _, fix := range fixable.Fixes {
			fmt.Fprintf(&text, " [%s=%s]", fix.Option, fix.Value)
		}
	}
	return text.String()
}

var corpora = map[string]sample{
	"lines, interleaved": {
		`{"conversation": 7, "speaker": "A", "text": " Hi ", "label": "Joy"}` + "\n\n" +
			`{"conversation": "x", "text": 42, "label": null}` + "\n" +
			`{"conversation": "7", "speaker": "B", "text": "", "label": "joy "}`,
		"7[A|Hi|joy, B||joy] x[|42|]",
	},
	"lines, of conversations": {
		`{"id": "a", "utterances": [{"speaker": "A", "text": "Hi"}]}` + "\n" + `{"utterances": [{"text": "Yo"}]}`,
		"a[A|Hi|] 2[|Yo|]",
	},
	"lines, with accents written two ways": {
		`{"conversation": "é", "speaker": "Zoé", "text": "", "label": "fâché"}` + "\n" +
			`{"conversation": "e\u0301", "speaker": "Zoe\u0301", "text": "", "label": "fâche\u0301"}`,
		"é[Zoé||fâché, Zoé||fâché]",
	},
	"IEMOCAP": {
		`[[{"text": "", "speaker": "M"}, {"text": "No!", "speaker": "F", "label": "fru"}], [], [{"text": "Yes", "speaker": "M", "label": "exc"}]]`,
		"1[M||, F|No!|fru] 3[M|Yes|exc]",
	},
	"MELD, out of order and in the earlier edition": {
		meldHeader + "1,It\u0092s late\u0085,Ana,anger,negative,0,10\n2,\"Yes, \"\"late\"\"\",Ben,joy,positive,2,0\n3,Hi,Ben,neutral,neutral,0,9\n",
		`0[Ben|Hi|neutral, Ana|It’s late…|anger] 2[Ben|Yes, "late"|joy]`,
	},
	"MELD, from a spreadsheet": {
		"My export;;\n\nutterance; SPEAKER;dialogue_id;utterance_id;\n;;;;\n\"Two\nlines\";Ana;1.0;0\n",
		"1[Ana|Two\nlines|]",
	},
	"EmoryNLP": {
		"Utterance,Speaker,Emotion,Scene_ID,Utterance_ID,Season,Episode,Start_Time,End_Time\n" +
			"Hi,['Ana Bell'],Joyful,1,1,1,2,0,0\nYo,\"['Ben', \"\"Cy O'Neil\"\"]\",Mad,1,1,1,3,0,0\n",
		"1-2-1[Ana Bell|Hi|Joyful] 1-3-1[Ben and Cy O'Neil|Yo|Mad]",
	},
}

func TestCorpora(t *testing.T) { readsAs(t, dataset.Options{}, corpora) }

func TestIDAndTime(t *testing.T) {
	got, err := decode(`{"id": 5, "text": "Hi", "time": "2026-03-14T09:26:53Z"}`)
	require.NoError(t, err)
	assert.Equal(t, erc.Utterance{ID: "5", Text: "Hi", Time: time.Date(2026, 3, 14, 9, 26, 53, 0, time.UTC)}, got[0].Utterances[0])
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	const ok = `{"text": "secret"}` + "\n"
	refuses(t, dataset.Options{}, map[string]string{
		" \n":                                         "f: the file is empty",
		"[]":                                          "f: the file has no utterance",
		"a secret\nor two\n":                          "f: its format is not recognised",
		"\x89PNG\x00secret":                           "f:1: it has a NUL byte, so this is binary data",
		"```json\n" + ok:                              "f: it starts with a comment or a code fence",
		"PK\x03\x04secret":                            "f: the workbook is damaged",
		ok + `{"text": "secret`:                       "f:2: the JSON is cut short",
		ok + `{"text": secret}`:                       "f:2: bad JSON",
		ok + `{"text": ""} {"text": "secret"}`:        "f:2: bad JSON: more follows",
		ok + `{"note": "secret"}`:                     `f:2: an utterance has no "text" [Columns.Text=]`,
		ok + `{"text": ["secret"]}`:                   `f:2: "text" is a list or an object`,
		ok + `{"text": "", "time": "secret"}`:         `f:2: "time" is not a date, a time or a number`,
		ok + "\"secret\"":                             "f:2: something else stands where",
		ok + "{\"text\": \"caf\xe9\"}":                "f:2: this is not UTF-8 text [Encoding=windows-1252] [Encoding=]",
		`{"conversation": 1, "text": ""}` + "\n" + ok: "f:2: the row has no conversation",
		ok + `{"conversation": 1, "text": ""}`:        "f:2: this row names its conversation, and line 1 does not",
		`{"id": 1, "messages": []}` + "\n" + `{"id": 1, "messages": []}`: `f:2: an earlier conversation has the id "1"`,
		"[[\n" + ok:            "f:2: the JSON is cut short",
		"[[" + ok + "]]\n[]":   "f:3: bad JSON: more follows",
		"Hi __eou__\nsecret\n": "f:2: no utterance ends in __eou__",
	})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestLimits(t *testing.T) {
	_, err := dataset.Decode(endless{}, "f", dataset.Options{})
	require.ErrorIs(t, err, erc.ErrTooLarge)
	_, err = decode("\n" + `{"text": "` + strings.Repeat("a", erc.MaxUtteranceBytes+1) + `"}`)
	require.ErrorIs(t, err, erc.ErrTooLarge)
	assert.ErrorContains(t, err, "f:2:")
}

func TestDailyDialog(t *testing.T) {
	read := func(emotions string) (string, []string, error) {
		files := map[string]string{"dialogues_act_test.txt": "1", "dialogues_test.txt": "Hi . __eou__ Boo ! __eou__ Oh __eou__\nNo __eou__\nYes __eou__\n"}
		if emotions != "" {
			files["dialogues_emotion_test.txt"] = emotions
		}
		var warnings []string
		got, err := dataset.Read(fixture.Write(t, files), dataset.Options{Warn: func(w string) { warnings = append(warnings, w) }})
		return brief(got), warnings, err
	}
	got, warnings, err := read("0 6 3 \n1 1 \n4 \n")
	require.NoError(t, err)
	assert.Equal(t, "1[A|Hi .|none, B|Boo !|surprise, A|Oh|fear] 3[A|Yes|happiness]", got)
	assert.Regexp(t, `^\[\S+test.txt: line 2 is skipped, since it has 1 utterances but 2 labels\]$`, warnings)

	_, warnings, err = read("")
	require.NoError(t, err)
	assert.Contains(t, warnings[0], "no dialogues_emotion_test.txt beside it")

	for emotions, want := range map[string]string{
		"0\n1 1\n4\n":      "dialogues_test.txt:2: 1 utterances but 2 labels",
		"0 0 7\n1\n4\n":    "emotion_test.txt:1: label 3 is not a number from 0 to 6",
		"0 0 0\n1\n":       "ends before",
		"0 0 0\n1\n4\n4\n": "emotion_test.txt:4: there are more lines",
	} {
		_, _, err := read(emotions)
		assert.ErrorContains(t, err, want)
	}
}

func TestAFolderNeverMixesSplitsUnasked(t *testing.T) {
	dir := fixture.Write(t, map[string]string{
		"my_train.jsonl": `{"text": "a"}`, "validation/x.jsonl": `{"text": "b"}`, "validation/y.jsonl": `{"text": "c"}`,
		"old/train.jsonl": `{"text": "no"}`, "._my_train.jsonl": "\x00", "LICENSE": "no",
	})
	for split, want := range map[dataset.Split]string{
		dataset.Train: "1[|a|]",
		dataset.Dev:   "x.jsonl:1[|b|] y.jsonl:1[|c|]",
		dataset.All:   "my_train.jsonl:1[|a|] x.jsonl:1[|b|] y.jsonl:1[|c|]",
	} {
		got, err := dataset.Read(dir, dataset.Options{Split: split})
		require.NoError(t, err)
		assert.Equal(t, want, brief(got))
	}
	for _, split := range []dataset.Split{"", dataset.Test} {
		_, err := dataset.Read(dir, dataset.Options{Split: split})
		assert.ErrorContains(t, err, `holds the splits ["train" "dev"]`)
	}
}

// The counts are those that the corpora's authors give, less DailyDialog's one bad line.
func TestRealCorpora(t *testing.T) {
	read := func(path string, split dataset.Split) []erc.Conversation {
		got, err := dataset.Read(fixture.Corpus(t, filepath.FromSlash(path)), dataset.Options{Split: split})
		require.NoError(t, err)
		return got
	}
	for _, c := range []struct {
		path                      string
		split                     dataset.Split
		conversations, utterances int
	}{
		{"meld", dataset.Train, 1038, 9989}, {"meld", dataset.Dev, 114, 1109}, {"meld", dataset.Test, 280, 2610},
		{"swda", dataset.All, 1155, 199740},
		{"dailydialog", dataset.Train, 11117, 87159}, {"dailydialog", dataset.Dev, 1000, 8069}, {"dailydialog", dataset.Test, 1000, 7740},
	} {
		got, labelled := read(c.path, c.split), 0
		for _, n := range erc.CountLabels(got) {
			labelled += n
		}
		assert.Equal(t, [2]int{c.conversations, c.utterances}, [2]int{len(got), labelled}, c)
	}
	assert.Equal(t, read("meld", dataset.Dev), read("meld/before-2020-11", dataset.Dev))
	assert.Equal(t, read("dailydialog", dataset.Test), read("dailydialog/dag-erc", dataset.Test))
}

func TestAFolderOfSwitchboard(t *testing.T) {
	var warnings []string
	dir := fixture.Write(t, map[string]string{"1.txt": "A|Okay.|fo_\"_bc\nB|\"Hi\"|%|\n||\n", "2.txt": `"B"|"a|b"|"x""y"`, "README.txt": "Notes"})
	got, err := dataset.Read(dir, dataset.Options{Warn: func(w string) { warnings = append(warnings, w) }})
	require.NoError(t, err)
	assert.Equal(t, `1.txt:1[A|Okay.|fo_"_bc, B|"Hi"|%] 2.txt:2[B|a|b|x"y]`, brief(got))
	assert.Regexp(t, `^\[\S+README.txt: skipped`, warnings)

	for _, line := range []string{"B|secret", "B|secret|b|more", "A title||"} {
		_, err = decode("A|Okay.|b\n" + line)
		assert.EqualError(t, err, "f:2: the line is not speaker|text|tag; a table needs a header")
	}
}

func TestFolds(t *testing.T) {
	corpus := []erc.Conversation{{ID: "unlabelled", Utterances: make([]erc.Utterance, 1)}}
	for i, label := range strings.Repeat("n", 27) + "rrr" {
		corpus = append(corpus, erc.Conversation{ID: fmt.Sprint(i), Utterances: []erc.Utterance{{Label: string(label)}}})
	}
	tested := func(seed uint64) (all []erc.Conversation) {
		folds, err := dataset.Folds(corpus, 3, seed)
		require.NoError(t, err)
		for train, test := range folds {
			assert.ElementsMatch(t, corpus[1:], append(train, test...))
			assert.Equal(t, map[string]int{"n": 9, "r": 1}, erc.CountLabels(test))
			all = append(all, test...)
		}
		return all
	}
	first := tested(1)
	assert.ElementsMatch(t, corpus[1:], first)
	assert.Equal(t, first, tested(1))
	assert.NotEqual(t, first, tested(2))

	_, err := dataset.Folds(corpus, 31, 1)
	assert.ErrorContains(t, err, "cannot make 31 folds of 30 labelled conversations")
}
