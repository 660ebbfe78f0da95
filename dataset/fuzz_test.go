package dataset_test

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/erc/erc/dataset"
)

// fuzz holds a parser to this: any input gives valid text, or an error that names the file;
// and a stream gives what reading it whole does.
func fuzz(f *testing.F, format dataset.Format, seeds ...map[string]sample) {
	for _, samples := range seeds {
		for _, c := range samples {
			f.Add(c.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		o := dataset.Options{Format: format}
		whole, err := dataset.Decode(strings.NewReader(text), "f", o)
		if err != nil {
			_, named := errors.AsType[*dataset.ParseError](err)
			require.True(t, named, "%v", err)
			return
		}
		require.NotEmpty(t, whole)
		require.True(t, utf8.ValidString(brief(whole)))
		if format != dataset.Transcript && format != "" { // which are followed live
			streamed, err := joined(stream(text, dataset.StreamOptions{Options: o, Window: 1, KeepGoing: true}))
			require.NoError(t, err)
			require.ElementsMatch(t, whole, streamed)
		}
	})
}

var others = map[string]sample{"DailyDialog": {text: "Hi . __eou__ Oh __eou__\nNo __eou__"}, "Switchboard": {text: "A|Okay.|b\n\"B\"|\"a|b\"|%"}}

func FuzzTable(f *testing.F)       { fuzz(f, dataset.Table, tables, corpora) }
func FuzzJSON(f *testing.F)        { fuzz(f, dataset.JSON, documents, corpora) }
func FuzzJSONLines(f *testing.F)   { fuzz(f, dataset.JSONLines, documents, corpora) }
func FuzzSubtitles(f *testing.F)   { fuzz(f, dataset.Subtitles, subtitles) }
func FuzzTranscript(f *testing.F)  { fuzz(f, dataset.Transcript, transcripts) }
func FuzzDailyDialog(f *testing.F) { fuzz(f, dataset.DailyDialog, others) }
func FuzzSwitchboard(f *testing.F) { fuzz(f, dataset.Switchboard, others) }
func FuzzRecognising(f *testing.F) { fuzz(f, "", tables, documents, subtitles, transcripts, others) }
