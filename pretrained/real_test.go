package pretrained_test

import (
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/metrics"
)

// These tests log the model card's figures, and fail if a change to the code lowers them.

func readCorpus(t *testing.T, path ...string) []erc.Conversation {
	t.Helper()
	conversations, err := dataset.Read(fixture.Corpus(t, path...), dataset.Options{})
	require.NoError(t, err)
	return conversations
}

func TestRealChats(t *testing.T) {
	m := open(t)
	test := readCorpus(t, "chats", "labelled", "test.jsonl")
	for source, least := range map[string]float64{"": 0.58, "twitter-care": 0.63, "star": 0.64, "ubuntu-irc": 0.44} {
		part := slices.DeleteFunc(slices.Clone(test), func(c erc.Conversation) bool { return !strings.HasPrefix(c.ID, source) })
		e, err := metrics.Evaluate(t.Context(), m, part, metrics.Options{Exclude: []string{"neutral"}})
		require.NoError(t, err)
		anger := e.PerLabel["anger"]
		t.Logf("%q: micro F1 %.3f, anger's precision %.3f and recall %.3f, calibration error %.3f",
			source, e.MicroF1, anger.Precision, anger.Recall, e.ECE)
		assert.Greater(t, e.MicroF1, least, source)
		assert.Less(t, e.ECE, 0.05, source)
	}
}

func TestRealMELD(t *testing.T) {
	e := evaluate(t, open(t), readCorpus(t, "meld", "test_sent_emo.csv"))
	t.Logf("weighted F1 %.3f, calibration error %.3f", e.WeightedF1, e.ECE)
	assert.Greater(t, e.WeightedF1, 0.575)
}

func TestRealBrighter(t *testing.T) {
	m := open(t)
	languages := []string{"esp", "deu", "ptbr", "rus", "hin", "chn"}
	mean := 0.0
	for _, language := range languages {
		e := evaluate(t, m, readBrighterDev(t, language))
		t.Logf("%s: weighted F1 %.3f on %d", language, e.WeightedF1, e.Utterances)
		mean += e.WeightedF1 / float64(len(languages))
	}
	assert.Greater(t, mean, 0.69)
}

// readBrighterDev returns the texts that have one label, or none and so are neutral.
func readBrighterDev(t *testing.T, language string) []erc.Conversation {
	t.Helper()
	f, err := os.Open(fixture.Corpus(t, "brighter", "track_a", "dev", language+".csv"))
	require.NoError(t, err)
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	require.NoError(t, err)
	var texts []erc.Conversation
	for _, row := range rows[1:] {
		marks := row[2:]
		u := erc.Utterance{Text: row[1], Label: "neutral"}
		if first := slices.Index(marks, "1"); first >= 0 {
			if slices.Contains(marks[first+1:], "1") {
				continue
			}
			u.Label = strings.ToLower(rows[0][2+first])
		}
		texts = append(texts, erc.Conversation{Utterances: []erc.Utterance{u}})
	}
	return texts
}
