package dataset_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
)

// allocated returns how many bytes f allocates, which unlike its time is the same on any machine.
func allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// decodeCheaply fails the test if reading takes more memory than a few copies of the text.
func decodeCheaply(t *testing.T, text string) (got []erc.Conversation, err error) {
	t.Helper()
	cost := allocated(func() { got, err = decode(text) })
	assert.Less(t, cost, 16*len(text), "%.40q", text)
	return got, err
}

func TestBlankLinesAreCheapInEveryFormat(t *testing.T) {
	for format, want := range map[string]string{
		"Ana: a%sBen: b":                      "1[Ana|a|, Ben|b|]",
		"%stext\na\nb":                        "1[|a|] 2[|b|]",
		"text\na%sb":                          "1[|a|] 2[|b|]",
		`{"text": "a"}%s{"text": "b"}`:        "1[|a|] 2[|b|]",
		`[{"text": "a"}%s, {"text": "b"}]`:    "1[|a|] 2[|b|]",
		"WEBVTT%s00:01.000 --> 00:02.000\nHi": "1[|Hi|]",
		"A|a|x%sB|b|y":                        "f[A|a|x, B|b|y]",
		"a __eou__%sb __eou__":                "1[A|a|] 2[A|b|]",
	} {
		for _, blank := range []string{"\n", " \r\n"} {
			got, err := decodeCheaply(t, fmt.Sprintf(format, strings.Repeat(blank, 1<<19)))
			require.NoError(t, err, format)
			assert.Equal(t, want, brief(got))
		}
	}
}

func TestBlankLinesAreKeptOnlyWithinAText(t *testing.T) {
	readsAs(t, dataset.Options{}, map[string]sample{"a cell": {"text\n\n\"a\n \n\nb\"\n \nc", "1[|a\n \n\nb|] 2[|c|]"}})
	readsAs(t, dataset.Options{Format: dataset.Transcript}, map[string]sample{"no names": {"a\n\n\nb", "1[|a|, |b|]"}})

	_, err := decode("Ana: a" + strings.Repeat("\n", erc.MaxUtteranceBytes+1) + "and more")
	require.ErrorIs(t, err, erc.ErrTooLarge, "the end of the message is not dropped in silence")
}

func TestUnusedJSONIsNotBuilt(t *testing.T) {
	list := "[" + strings.Repeat("0,", 1<<19) + "0]"
	for _, format := range []string{
		`{"text": "a", "unused": %s}`,
		`[{"text": "a", "unused": {"deeper": %s}}]`,
		`{"unused": %s, "messages": [{"content": "a"}]}`,
		`{"messages": [{"content": [{"text": "a", "unused": %s}]}]}`,
	} {
		got, err := decodeCheaply(t, fmt.Sprintf(format, list))
		require.NoError(t, err, format)
		assert.Equal(t, "1[|a|]", brief(got))
	}
}

func TestEmptyJSONListsAreNotRemembered(t *testing.T) {
	got, err := decodeCheaply(t, `{"conversations": [`+strings.Repeat("[],", 1<<18)+`[{"text": "a"}]]}`)
	require.NoError(t, err)
	assert.Equal(t, "262145[|a|]", brief(got))
}

func TestAnEndlessCueIsRefusedCheaply(t *testing.T) {
	_, err := decodeCheaply(t, "00:01.000 --> 00:02.000\n"+strings.Repeat("a\n", 1<<20))
	require.ErrorIs(t, err, erc.ErrTooLarge)
}

func TestJSONStringsAreUnescapedWhole(t *testing.T) {
	got, err := decode(`{"t\u0065xt": "cut \ud83d\u2026 \ud83d\ude00 \"a\"\tb\/", "label": 1.50}`)
	require.NoError(t, err)
	assert.Equal(t, "1[|cut \uFFFD… 😀 \"a\"\tb/|1.50]", brief(got))
}

func TestVeryWideRowsAreRefusedCheaply(t *testing.T) {
	commas := strings.Repeat(",", 2<<20)
	var keys strings.Builder
	for i := range dataset.MaxColumns {
		fmt.Fprintf(&keys, `, "%d": 0`, i)
	}
	for _, text := range []string{
		"text" + commas + "\na\n",
		"text,label\na,b" + commas,
		"text,label\na 5\" nail,b" + commas,
		"text,label\n" + strings.Repeat("\"a\n\""+commas[:2000], 1000),
		"A|a|x\nB|b|y" + strings.Repeat("|", 2<<20),
		`{"text": "` + commas + `"` + keys.String() + "}",
		strings.Repeat("[", 100) + `{"text": "` + commas + `"}` + strings.Repeat("]", 100),
	} {
		_, err := decodeCheaply(t, text)
		require.ErrorIs(t, err, erc.ErrTooLarge, "%.40q", text)
	}

	widest := commas[:dataset.MaxColumns-1]
	got, err := decode("text" + widest + "\n\"" + commas + "\"" + widest)
	require.NoError(t, err, "separators within quotes do not count")
	assert.Len(t, got[0].Utterances[0].Text, len(commas))
}

// sheetOf makes a workbook of a header and 2,000 rows, after edit has changed each by its number.
func sheetOf(t *testing.T, edit func(book *excelize.File, row int) error) string {
	t.Helper()
	book := excelize.NewFile()
	for row := 1; row <= 2001; row++ {
		require.NoError(t, book.SetCellStr("Sheet1", fmt.Sprint("A", row), "text"))
		require.NoError(t, edit(book, row))
	}
	data, err := book.WriteToBuffer()
	require.NoError(t, err)
	return data.String()
}

func TestAWorkbookMayHaveAFewCellsFarToTheRight(t *testing.T) {
	strayIn := func(strayRow int) string {
		return sheetOf(t, func(book *excelize.File, row int) error {
			if row != strayRow {
				return nil
			}
			return book.SetCellStr("Sheet1", fmt.Sprint("XFD", row), "stray")
		})
	}
	got, err := decode(strayIn(5))
	require.NoError(t, err)
	assert.Len(t, got, 2000)

	_, err = decode(strayIn(1)) // which makes every row as wide
	require.ErrorIs(t, err, erc.ErrTooLarge)
	assert.ErrorContains(t, err, "delete the cells far to the right")
}

func TestAWorkbookWithAFarCellOnEachRowIsRefusedEarly(t *testing.T) {
	// The sheet is written as XML, since excelize would make all 16,384 cells of each row.
	book := excelize.NewFile()
	rows := strings.Repeat(`<row><c t="str"><v>text</v></c><c r="XFD1"><v>1</v></c></row>`, 20_000)
	header := `<row><c t="str"><v>text</v></c></row>`
	book.Sheet.Delete("xl/worksheets/sheet1.xml")
	book.Pkg.Store("xl/worksheets/sheet1.xml", []byte("<worksheet><sheetData>"+header+rows+"</sheetData></worksheet>"))
	data, err := book.WriteToBuffer()
	require.NoError(t, err)

	_, err = decode(data.String())
	require.ErrorIs(t, err, erc.ErrTooLarge)
	assert.Regexp(t, `^f:2\d\d: `, err.Error())
}

func TestAStreamGoesOnAfterALineThatIsTooLong(t *testing.T) {
	long := io.LimitReader(endless{}, dataset.MaxLineBytes+100_000)
	input := io.MultiReader(strings.NewReader("Ana: a\n"), long, strings.NewReader("\r\nBen: b"))
	assert.Equal(t, "a, line 2, b", outline(t, dataset.StreamReader(input, "f", dataset.StreamOptions{KeepGoing: true})))
}
