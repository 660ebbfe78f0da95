package ngram_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/ngram"
)

// phrases returns the first column of the table that m saves.
func phrases(t *testing.T, m *ngram.Model) string {
	t.Helper()
	files, _ := saved(t, m, t.TempDir())
	var list []string
	for line := range strings.Lines(files["table.tsv"]) {
		phrase, _, _ := strings.Cut(line, "\t")
		list = append(list, phrase)
	}
	return strings.Join(list, "\n")
}

func TestAFolderHoldsNoLongNumberOrAddress(t *testing.T) {
	data := corpus(4,
		"my card pin is 4821=a", "4821 it is=b",
		"Write to Zoe.Quill+shop@mail.fernwood.org=a", "zoe.quill+shop@mail.fernwood.org", "ring (555) 019-77 or ٧٣٩٥=b",
		"thanks @helpdesk. the shop opens at 930=a",
	)
	eachMethod(t, func(t *testing.T, method ngram.Method) {
		table := phrases(t, train(t, method, data))
		for _, secret := range []string{"4821", "zoe", "quill", "fernwood", "org", "+", "shop @", "555", "019", "77", "٧"} {
			assert.NotContains(t, table, secret)
		}
		for _, harmless := range []string{"pin", "write", "helpdesk", "shop", "930"} {
			assert.Contains(t, table, harmless)
		}
	})
}

func TestAFolderOfManyConversationsHoldsNoPhraseFromOnlyOne(t *testing.T) {
	eachMethod(t, func(t *testing.T, method ngram.Method) {
		tableOf := func(conversations int) string {
			data := slices.Concat(
				corpus(1, "Marlowe is ill=a", "Marlowe is ill=a", "Marlowe is ill=a", "so=b"),
				corpus(2, "parcel=a", "no=b"),
				corpus(conversations-3, "yes=a", "no=b"),
				corpus(5, "unlabelled conversations do not count"),
			)
			m, err := ngram.Train(t.Context(), ngram.Settings{Method: method, MinCount: 2}, data, nil)
			require.NoError(t, err)
			return phrases(t, m)
		}
		assert.Contains(t, tableOf(19), "marlowe")
		assert.NotContains(t, tableOf(20), "marlowe")
		assert.Contains(t, tableOf(20), "parcel")
	})
}

func TestWhatIsLearntCountsButOnlyTheHarmlessIsSaved(t *testing.T) {
	data := append(corpus(30, "yes=a", "no=b"), corpus(1, "Marlowe=a", "Marlowe=a")...)
	m, err := ngram.Train(t.Context(), ngram.Settings{Method: ngram.Naive, MinCount: 2}, data, nil)
	require.NoError(t, err)
	for range 2 {
		require.NoError(t, m.Learn(nil, erc.Utterance{Text: "fault 4821", Label: "c"}))
	}
	require.NoError(t, m.Forget(nil, erc.Utterance{Text: "Marlowe", Label: "a"}))
	require.NoError(t, m.Learn(nil, erc.Utterance{Text: "Marlowe", Label: "b"}))

	assert.Equal(t, "c", classify(t, m, corpus(1, "4821")[0])[0].Label)
	table := phrases(t, m)
	assert.Contains(t, table, "fault")
	assert.NotContains(t, table, "4821")
	assert.NotContains(t, table, "marlowe", "a correction is not a second conversation")
}

func TestLinearWithManyLabelsStaysInProportionToItsData(t *testing.T) {
	const labels = 600
	random := rand.New(rand.NewPCG(1, 1))
	word := func(n int) string { return fmt.Sprintf("%c%c%c ", 'a'+n%26, 'a'+n/26%26, 'a'+n/676) }
	textBytes := 0
	draw := func(each int) (data []erc.Conversation) {
		for i := range labels * each {
			text := word(i%labels) + word(labels+random.IntN(1000))
			data = append(data, corpus(1, fmt.Sprintf("%s=label%d", text, i%labels))...)
			textBytes += len(text)
		}
		return data
	}
	m, err := ngram.Train(t.Context(), ngram.Settings{Method: ngram.Linear, Epochs: 4}, draw(6), nil)
	require.NoError(t, err)
	files, dir := saved(t, m, t.TempDir())
	assert.Less(t, len(files["table.tsv"]), 40*textBytes)

	opened, err := ngram.Open(t.Context(), dir, erc.WithEvidence())
	require.NoError(t, err)
	unseen := draw(1)
	e, err := metrics.Evaluate(t.Context(), opened, unseen, metrics.Options{})
	require.NoError(t, err)
	assert.Greater(t, e.Accuracy, 0.95)
	evidence := classify(t, opened, unseen[0])[0].Evidence
	require.NotEmpty(t, evidence)
	assert.Contains(t, evidence[0].Text, "aaa")
}

func TestAVeryLongMessageIsSampledExceptInFormat1(t *testing.T) {
	long := corpus(1, strings.Repeat("!", erc.MaxUtteranceBytes/4))[0]
	allocated := func(m erc.Classifier) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		classify(t, m, long)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	eachMethod(t, func(t *testing.T, method ngram.Method) {
		_, dir := saved(t, train(t, method, chats(t)), t.TempDir())
		m, err := ngram.Open(t.Context(), dir)
		require.NoError(t, err)
		assert.Less(t, allocated(m), uint64(12<<20))
	})

	// A word at this place is in none of the sampled parts.
	gap := strings.Repeat(" ", 10_000)
	old, err := ngram.Open(t.Context(), fixture.Path("models", "linear-format1"))
	require.NoError(t, err)
	assert.Equal(t, classify(t, old, corpus(1, "love")[0]), classify(t, old, corpus(1, gap+"love"+strings.Repeat(gap, 100))[0]))
}
