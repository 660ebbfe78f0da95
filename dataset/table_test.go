package dataset_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

const clean = "a[Ana|Hi, you|joy, Ben|Go away|anger, Ana|Oh|] b[Cy|Yes|joy]"

var tables = map[string]sample{
	"clean":      {"conversation,speaker,text,label\na,Ana,\"Hi, you\",joy\na,Ben,Go away,anger\na,Ana,Oh,\nb,Cy,Yes,joy", clean},
	"semicolons": {"sep=;\nReport: March;;;\n\nDialogue ID; AUTHOR ;Message;Emotion;\n;;;;\na;Ana;Hi, you; joy;\nb;Cy;Yes;JOY;\na;Ben;Go away;anger;\na;Ana;Oh;;", clean},
	"tabs":       {"tag\tutterance\tspeaker\tconv_id\njoy\tHi, you\tAna\ta\nanger\tGo away\tBen\ta\ntag\tutterance\tspeaker\tconv_id\n\tOh\tAna\ta\njoy\tYes\tCy\tb", clean},
	"first ids":  {"conversation;speaker;text;label\na;Ana;Hi, you;joy\n;Ben;Go away;anger\n;Ana;Oh;\nb;Cy;Yes;joy", clean},
	"newest first, with a tie": {"conversation;speaker;text;label;time\na;Ana;Oh;;2026-01-02 10:05\nb;Cy;Yes;joy;2026-01-02 10:03\n" +
		"a;Ben;Go away;anger;2026-01-02 10:00\na;Ana;Hi, you;joy;2026-01-02 10:00", clean},
	"shuffled, with a date and a time": {"conversation;speaker;text;label;date;time\na;Ben;Go away;anger;31/01/26;1:00 PM\n" +
		"a;Ana;Oh;;01/02/26;12:10 AM\na;Ana;Hi, you;joy;31/01/26;11:00 AM\nb;Cy;Yes;joy;31/01/26;9:00", clean},
	"newest first, by id":   {"id,speaker,text\n9,A,c\n8,B,b\n5,A,a", "1[A|a|, B|b|, A|c|]"},
	"random ids":            {"id,speaker,text\n9,A,a\n2,B,b\n7,A,c\n1,B,d", "1[A|a|, B|b|, A|c|, B|d|]"},
	"over midnight":         {"time,speaker,text\n23:58,A,a\n23:59,B,b\n00:01,A,c", "1[A|a|, B|b|, A|c|]"},
	"either way of reading": {"time,speaker,text\n01/02/26,A,a\n01/03/26,B,b", "1[A|a|, B|b|]"},
	"single texts":          {"review_id,text,label\n3,Fine,joy\n2,Bad,\n1,Meh,", "1[|Fine|joy] 2[|Bad|] 3[|Meh|]"},
	"one column":            {"text\nAna: hello\n\n\"a, b\"", "1[|Ana: hello|] 2[|a, b|]"},
	"a user's id":           {"user_id,name,text\n1,A,a\n2,B,b\n1,A,c", "1[A|a|, B|b|, A|c|]"},
	"bare quotes":           {"text,label\na 5\" nail,x\n\"say \"\"hi\"\"\nagain\",y", "1[|a 5\" nail|x] 2[|say \"hi\"\nagain|y]"},
	"tabs that quote nothing": {"text\tlabel\n\"Hi\" she said\tx\n\"open\ty\nplain\tz\nand \"this\"\tw\n\"last\tv",
		`1[|"Hi" she said|x] 2[|"open|y] 3[|plain|z] 4[|and "this"|w] 5[|"last|v]`},
}

func TestTables(t *testing.T) {
	readsAs(t, dataset.Options{}, tables)
	named := dataset.Columns{Text: "What Was Said", Speaker: "text", Conversation: "ticket", Time: dataset.None}
	readsAs(t, dataset.Options{Columns: named}, map[string]sample{"named": {"ticket,text,what was said,time\n7.0,Ana,Hi,soon\n7,Ben,Yo,later", "7[Ana|Hi|, Ben|Yo|]"}})
	for dates, want := range map[string]string{"dmy": "1[B|b|, A|a|]", "mdy": "1[A|a|, B|b|]"} {
		readsAs(t, dataset.Options{Dates: dates}, map[string]sample{dates: {"time,speaker,text\n01/02/26,A,a\n02/01/26,B,b", want}})
	}

	got, err := dataset.Decode(strings.NewReader("text\ncaf\xe9 \x93ok\x94"), "f", dataset.Options{Encoding: "windows-1252"})
	require.NoError(t, err)
	assert.Equal(t, "1[|café “ok”|]", brief(got))
}

func TestAmbiguousTablesNameTheOption(t *testing.T) {
	refuses(t, dataset.Options{}, map[string]string{
		"who,said\nAna,secret":                                       "[Columns.Text=] [Format=transcript]",
		"\ntext,message\nsecret,b":                                   `f:2: both "text" and "message" could be the text [Columns.Text=]`,
		"Case No,speaker,text\n1,A,secret\n1,B,b\n2,A,c":             `f:4: "Case No" looks as if it names conversations [Columns.Conversation=Case No] [Columns.Conversation=none]`,
		"id,text\n1,secret\n1,b\n2,c":                                `f:4: "id" looks as if`,
		"ticket,speaker,text\n1,A,secret\n,B,b\n,A,c":                `"ticket" looks as if`,
		"turn,speaker,text\n1,A,secret\n2,B,b\n1,A,c":                "f:4: the turns' numbers start again",
		"conversation,text\n,secret":                                 "f:2: the row has no conversation",
		"conversation,text\n1,secret\n1,b\n,c":                       "f:4: the row has no conversation",
		"conversation,text\n1,secret\n,b\n1,c":                       "f:4: this row names its conversation, and line 3 does not",
		"time,speaker,text\n01/02/26,A,secret\n02/01/26,B,b":         "f:2: the order of turns depends on whether dates have the day or the month first [Dates=dmy] [Dates=mdy]",
		"time,speaker,text\n13/01/26,A,secret\n01/13/26,B,b":         "f:3: the date does not have its day and month in the order",
		"time,speaker,text\nyesterday,A,secret":                      "[Columns.Time=] [Columns.Time=none]",
		"text,label\na, secret,joy":                                  "f:2: the row has 3 cells and the header 2",
		"text,label\n\n\"secret,joy\nb,joy\n":                        "f:3: a quote that opens here is not closed properly by line 4",
		meldHeader + "1,,A,,,0,0\n2,,A,,,0,1\n3,secret,A,,,0,0\n":    "conversation 0 has utterance 0 twice",
		"text\n" + strings.Repeat("secret", erc.MaxUtteranceBytes/5): "f:2: erc: input too large",
	})
	refuses(t, dataset.Options{Columns: dataset.Columns{Speaker: "who"}}, map[string]string{"text,a\nsecret,b": `f:1: there is no column "who" for the speaker [Columns.Speaker=]`})
	refuses(t, dataset.Options{Encoding: "klingon"}, map[string]string{"secret": "unknown encoding"})
}

func TestAssumptionsAreSaidAloud(t *testing.T) {
	for name, want := range map[string]string{
		"clean": "", "single texts": "", "first ids": "of the row above", "newest first, with a tie": "newest row first",
		"shuffled, with a date and a time": "out of order", "over midnight": "read as one conversation",
	} {
		var said []string
		_, err := dataset.Decode(strings.NewReader(tables[name].text), "f", dataset.Options{Warn: func(w string) { said = append(said, w) }})
		require.NoError(t, err)
		require.Len(t, said, min(1, len(want)), name)
		assert.Contains(t, strings.Join(said, ""), want)
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2026, 3, 14, 15, 26, 53, 0, time.UTC)
	for _, text := range []string{
		"2026-03-14T15:26:53Z", "2026-03-14 17:26:53.000+02:00", "2026/3/14 10:26:53 -0500", "1773502013", "1773502013000", "1.773502013e9", "46095.64366898148",
		"14.03.2026 15.26.53", "3/14/26, 3:26:53\u202fPM", "14/03/26 3:26:53 p. m.", "Sat, 14 Mar 2026 15:26:53 GMT", "March 14th, 2026 at 3:26:53pm",
		"15:26:53 14-03-2026", "2026. 3. 14. 오후 3:26:53", "2026年3月14日 下午3:26:53", "١٤/٣/٢٠٢٦ ٣:٢٦:٥٣ م", "१४/३/२६ १५:२६:५३",
	} {
		got, err := decode("text\ttime\nHi\t" + text)
		if assert.NoError(t, err, text) {
			assert.True(t, want.Equal(got[0].Utterances[0].Time), "%s is not %v", text, got[0].Utterances[0].Time)
		}
	}
	got, err := decode("text,time\nHi,01/02/2026")
	require.NoError(t, err)
	assert.Zero(t, got[0].Utterances[0].Time, "a date that could be either is not guessed")
}

func workbook(t *testing.T, sheets map[string][][]any) string {
	t.Helper()
	book := excelize.NewFile()
	for name, rows := range sheets {
		_, err := book.NewSheet(name)
		require.NoError(t, err)
		for i, row := range rows {
			cell, _ := excelize.CoordinatesToCellName(1, i+1)
			require.NoError(t, book.SetSheetRow(name, cell, &row))
		}
	}
	data, err := book.WriteToBuffer()
	require.NoError(t, err)
	return data.String()
}

func TestWorkbooks(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2026, 1, 2, 10, 0, second, 0, time.UTC) }
	chat := [][]any{
		{"Exported chats"}, {}, {"Conversation", "Time", "Speaker", "Text", "Label"},
		{1234567890123457, at(30), "Ben", "Two\nlines"}, {}, {1234567890123457, at(10), "Ana", 42, "joy"}, {1234567890123458, at(0), "Cy", "=1+1"},
	}
	got, err := decode(workbook(t, map[string][][]any{"Chat": chat, "Notes": {{"none"}}}))
	require.NoError(t, err)
	assert.Equal(t, "1234567890123457[Ana|42|joy, Ben|Two\nlines|] 1234567890123458[Cy|=1+1|]", brief(got))
	assert.Equal(t, at(10), got[0].Utterances[0].Time)

	two := workbook(t, map[string][][]any{"A": chat, "B": {{"text"}, {"Hi"}}})
	got, err = dataset.Decode(strings.NewReader(two), "f", dataset.Options{Sheet: "b"})
	require.NoError(t, err)
	assert.Equal(t, "1[|Hi|]", brief(got))

	archive := func(name string, size uint64) string {
		var data bytes.Buffer
		w := zip.NewWriter(&data)
		_, err := w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: size})
		require.NoError(t, err)
		require.NoError(t, w.Close())
		return data.String()
	}
	refuses(t, dataset.Options{}, map[string]string{
		two:                                      "all have a text column [Sheet=]",
		workbook(t, nil):                         "[Columns.Text=]",
		archive("_chat.txt", 0):                  "unpack it",
		archive("xl/worksheets/sheet1.xml", 1e9): "input too large: it unpacks to more than",
	})
}
