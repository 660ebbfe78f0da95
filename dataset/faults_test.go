package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
)

// outline lists a stream's rows in the file's order: the text of a good one, and the line of a bad one.
func outline(t *testing.T, parts iter.Seq2[dataset.Part, error]) string {
	t.Helper()
	byIndex := map[int]string{}
	for p, err := range parts {
		require.NoError(t, err)
		for i, row := range p.Rows {
			if p.Err != nil {
				byIndex[row.Index] = fmt.Sprint("line ", row.Line)
			} else {
				byIndex[row.Index] = p.Utterances[p.Context+i].Text
			}
		}
	}
	rows := make([]string, len(byIndex))
	for i := range rows {
		rows[i] = byIndex[i]
	}
	return strings.Join(rows, ", ")
}

func TestABadByteSpoilsOneRowIfAStreamKeepsGoing(t *testing.T) {
	const cue = "\n\n00:01.000 --> 00:02.000\n"
	for format, want := range map[string]string{
		"Ana: a\nBen: caf%s\nAna: c":                     "a, line 2, c",
		"Ana: a\n%s\nand c":                              "a, line 2, and c",
		"Ana: caf%s\nBen: b":                             "line 1, b",
		"text,label\na,x\n\"two\ncaf%s\",x\nc,x":         "a, line 3, c",
		"{\"text\": \"caf%s\"}\n{\"text\": \"b\"}":       "line 1, b",
		"A|a|x\nB|caf%s|x\nA|c|x":                        "a, line 2, c",
		"WEBVTT" + cue + "a" + cue + "caf%s" + cue + "c": "a, line 7, c",
	} {
		for _, bad := range []string{"\xe9", "\x00"} {
			text := fmt.Sprintf(format, bad)
			path := filepath.Join(fixture.Write(t, map[string]string{"f": text}), "f")
			keepGoing := dataset.StreamOptions{KeepGoing: true}
			assert.Equal(t, want, outline(t, stream(text, keepGoing)))
			assert.Equal(t, want, outline(t, dataset.Stream(path, keepGoing)))

			_, err := joined(stream(text, dataset.StreamOptions{}))
			assert.Contains(t, withFixes(err), "[Encoding=", "%q", text)
		}
	}
	for _, text := range []string{"text,caf\xe9\na,b", "t\x00e\x00x\x00t\x00\n\x00a\x00", "[\n{\"text\": \"caf\xe9\"}]"} {
		_, err := joined(stream(text, dataset.StreamOptions{KeepGoing: true}))
		assert.Contains(t, withFixes(err), "[Encoding=", "no row of %q can be trusted", text)
	}
}

// picky labels every text with itself, and fails on "refused".
type picky struct{}

var errRefused = errors.New("no label for this")

func (picky) Labels() []string { return nil }

func (picky) Classify(_ context.Context, c erc.Conversation) ([]erc.Prediction, error) {
	var predictions []erc.Prediction
	for _, u := range c.Utterances {
		if u.Text == "refused" {
			return nil, errRefused
		}
		predictions = append(predictions, erc.Prediction{Label: u.Text})
	}
	return predictions, nil
}

func TestALivePipeOutlastsBadLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		go func() {
			defer w.Close()
			huge := "Cy: " + strings.Repeat("a", erc.MaxUtteranceBytes) + "\nmore\n"
			for _, arrival := range []string{"\x81\x82\x83\n" + "Ana: a\n", "Ben: caf\xe9\n", "b\n", huge, "Ana: c\n"} {
				fmt.Fprint(w, arrival)
				time.Sleep(time.Second)
			}
		}()
		start := time.Now()
		var seen []string
		parts := dataset.StreamReader(r, "f", dataset.StreamOptions{KeepGoing: true})
		for r, err := range dataset.Classify(t.Context(), picky{}, parts) {
			require.NoError(t, err)
			require.True(t, r.Live)
			require.Equal(t, len(seen), r.Rows[0].Index)
			what := fmt.Sprint("line ", r.Rows[0].Line)
			if r.Err == nil {
				what = fmt.Sprint("turn ", r.Start, " ", r.Utterances[0].Speaker, " ", r.Predictions[0].Label)
			}
			seen = append(seen, fmt.Sprint(time.Since(start), " ", what))
		}
		assert.Equal(t, []string{"0s line 1", "20ms turn 0 Ana a", "1s line 3", "2.02s turn 1 Ben b", "3.02s line 5", "4.02s turn 2 Ana c"}, seen)
	})
}

func TestClassifyGivesEarlierResultsAndThenSaysWhere(t *testing.T) {
	folder := fixture.Write(t, map[string]string{"1.csv": "text\na", "2.csv": "text\nb,c"})
	for want, parts := range map[string]iter.Seq2[dataset.Part, error]{
		"f:3: no label":                 stream("text\na\nrefused", dataset.StreamOptions{}),
		`f: conversation "y": no label`: stream("conversation,text\nx,a\ny,refused", dataset.StreamOptions{}),
		"f:2: no label":                 stream("Ana: a\nBen: refused", dataset.StreamOptions{}),
		"f:2: this is not UTF-8":        stream("Ana: a\nBen: caf\xe9", dataset.StreamOptions{}),
		"2.csv:2: the row has 2 cells":  dataset.Stream(folder, dataset.StreamOptions{}),
	} {
		var labels []string
		var failure error
		for r, err := range dataset.Classify(t.Context(), picky{}, parts) {
			failure = err
			for _, p := range r.Predictions {
				labels = append(labels, p.Label)
			}
		}
		assert.Equal(t, []string{"a"}, labels, want)
		assert.ErrorContains(t, failure, want)
	}
}

func TestAPartSaysIfItsSpeakersWereGuessed(t *testing.T) {
	for text, want := range map[string]bool{
		"My test result: positive":       true,
		transcripts["timed"].text:        true,
		transcripts["timed, above"].text: true,
		subtitles["Zoom"].text:           true,
		transcripts["Android"].text:      false,
		transcripts["iOS"].text:          false,
		subtitles["Teams"].text:          false,
		tables["clean"].text:             false,
		documents["a chat model's"].text: false,
	} {
		path := filepath.Join(fixture.Write(t, map[string]string{"f": text}), "f")
		for _, parts := range []iter.Seq2[dataset.Part, error]{stream(text, dataset.StreamOptions{}), dataset.Stream(path, dataset.StreamOptions{})} {
			for p, err := range parts {
				require.NoError(t, err)
				assert.Equal(t, want, p.SpeakersGuessed, text)
			}
		}
	}
}
