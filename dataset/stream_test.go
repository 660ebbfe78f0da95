package dataset_test

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/ngram"
)

// joined puts a stream's parts together again.
func joined(parts iter.Seq2[dataset.Part, error]) (all []erc.Conversation, _ error) {
	places := map[string]int{}
	for p, err := range parts {
		if err != nil {
			return nil, err
		}
		if p.Start == 0 {
			places[p.ID], all = len(all), append(all, erc.Conversation{ID: p.ID})
		}
		c := &all[places[p.ID]]
		c.Utterances = append(c.Utterances, p.Utterances[p.Context:]...)
	}
	dataset.UnifyLabels(all)
	return all, nil
}

func stream(text string, o dataset.StreamOptions) iter.Seq2[dataset.Part, error] {
	return dataset.StreamReader(strings.NewReader(text), "f", o)
}

func TestLongAndInterleavedConversationsComeInPartsWithTheSameAnswers(t *testing.T) {
	m, err := ngram.Open(t.Context(), fixture.Path("models", "linear-format1"))
	require.NoError(t, err)
	for conversations, rows := range map[int]int{2: 10_000, 50: 110_000} {
		var text strings.Builder
		text.WriteString("conversation,speaker,text\n")
		for i := range rows {
			fmt.Fprintf(&text, "%d,%d,%s\n", i%conversations, i%3, []string{"The van is here.", "Great!", "No?", "Fine.", "Noodles?", "Oh no", "So"}[i%7])
		}
		whole, err := decode(text.String())
		require.NoError(t, err)
		want := map[string][]erc.Prediction{}
		for _, c := range whole[:2] {
			want[c.ID], err = m.Classify(t.Context(), c)
			require.NoError(t, err)
		}

		var indices []int
		parts := 0
		for r, err := range dataset.Classify(t.Context(), m, stream(text.String(), dataset.StreamOptions{Window: m.Window()})) {
			require.NoError(t, err)
			if parts++; want[r.ID] != nil {
				require.Equal(t, want[r.ID][r.Start:][:len(r.Rows)], r.Predictions)
			}
			for i, row := range r.Rows {
				if indices = append(indices, row.Index); row.Line != row.Index+2 || row.Cells[2] != r.Utterances[i].Text {
					t.Fatalf("row %+v does not go with %+v", row, r.Utterances[i])
				}
			}
		}
		assert.GreaterOrEqual(t, parts, 2*conversations)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(indices))), rows)
	}
}

func TestABadRowStopsAStreamBeforeItStartsUnlessItKeepsGoing(t *testing.T) {
	for text, want := range map[string]string{
		"text,label\na,x\nb,x,x\n\"c\"c,x\nd,x":                      "a line 3 line 4 d",
		`{"text": "a"}` + "\n{\"text\": 1,}\n{}\n" + `{"text": "d"}`: "a line 2 line 3 d",
	} {
		for _, err := range stream(text, dataset.StreamOptions{}) {
			require.Error(t, err)
		}
		var seen []string
		for p, err := range stream(text, dataset.StreamOptions{KeepGoing: true}) {
			require.NoError(t, err)
			if require.Equal(t, len(seen), p.Rows[0].Index); p.Err != nil {
				seen = append(seen, fmt.Sprint("line ", p.Rows[0].Line))
			} else {
				seen = append(seen, p.Utterances[0].Text)
			}
		}
		assert.Equal(t, want, strings.Join(seen, " "))
	}
}

func TestALiveTranscriptIsFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		go func() {
			for _, arrival := range []string{"Ana: Hi\n", "Ben: One\nand two\n", "three\n", "Ana: caf\xe9\n"} {
				fmt.Fprint(w, arrival)
				time.Sleep(time.Second)
			}
		}()
		start := time.Now()
		var seen []string
		for p, err := range dataset.StreamReader(r, "f", dataset.StreamOptions{}) {
			seen = append(seen, fmt.Sprint(time.Since(start), " ", brief([]erc.Conversation{p.Conversation}), " ", err != nil))
		}
		assert.Equal(t, []string{"20ms 1[Ana|Hi|] false", "1.02s 1[Ben|One\nand two|] false", "2.02s 1[Ben|three|] false", "3s [] true"}, seen)
		time.Sleep(time.Second)
	})
}

func TestAReaderGivesWhatAFileDoes(t *testing.T) {
	for _, samples := range []map[string]sample{tables, subtitles, documents, transcripts} {
		for name, c := range samples {
			if name == "newest first" || name == "an export's title" {
				continue // a live transcript cannot look ahead
			}
			want, _ := decode(c.text)
			got, err := joined(stream(c.text, dataset.StreamOptions{}))
			require.NoError(t, err, name)
			slices.SortFunc(got, func(a, b erc.Conversation) int { return strings.Compare(a.ID, b.ID) })
			slices.SortFunc(want, func(a, b erc.Conversation) int { return strings.Compare(a.ID, b.ID) })
			assert.Equal(t, brief(want), brief(got), name)
		}
	}
	got, err := joined(stream("\nI love it, really!\n", dataset.StreamOptions{}))
	require.NoError(t, err)
	assert.Equal(t, "1[|I love it, really!|]", brief(got))
	for text, want := range map[string]string{
		"":                               "f: the file is empty",
		"Export: March\n" + meldHeader:   "f:2: this is a table's header",
		transcripts["newest first"].text: "f:3: the times run backwards",
	} {
		_, err := joined(stream(text, dataset.StreamOptions{}))
		assert.ErrorContains(t, err, want)
	}
}
