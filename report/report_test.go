package report_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture/browser"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/pretrained"
	"github.com/erc/erc/report"
)

const hostile = `<img src=x onerror="document.title='run'"></script><b>`

// result gives each turn "speaker label", with a probability of 0.9.
func result(id string, turns ...string) (r erc.Result) {
	r.Conversation.ID = id
	for _, turn := range turns {
		speaker, label, _ := strings.Cut(turn, " ")
		r.Conversation.Utterances = append(r.Conversation.Utterances, erc.Utterance{Speaker: speaker, Text: label})
		r.Predictions = append(r.Predictions, erc.Prediction{Label: label, Confidence: 0.9, Scores: []erc.Score{{Label: label, Probability: 0.9}, {Label: "other", Probability: 0.1}}})
	}
	return r
}

func Example() {
	var page bytes.Buffer
	err := report.Conversations(&page, []erc.Result{result("chat", "Ana joy", "Ana anger")})
	fmt.Println(strings.Contains(page.String(), "Turning points"), err)
	// Output: true <nil>
}

func save(t testing.TB, write func(io.Writer) error) (url string) {
	t.Helper()
	var page bytes.Buffer
	require.NoError(t, write(&page))
	path := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(path, page.Bytes(), 0o600))
	return "file://" + path
}

func TestConversations(t *testing.T) {
	long := strings.Repeat("w", 300)
	url := save(t, func(w io.Writer) error {
		return report.Conversations(w, []erc.Result{
			result("a", "Ana joy", "Ben anger", "Ana joy", "Ben anger", "Ana fear"), result(hostile, long+" "+hostile, "<i>B</i> "+long), result("3", "Cy joy"),
		})
	})
	tab := browser.Open(t, url)
	assert.Equal(t, "Conversation a|Conversation "+hostile+"|Single texts", tab.Texts("h2"))
	assert.Equal(t, "Turn 5: joy → fearAna fear", tab.Texts(".points li"), "another speaker's label is no change")
	assert.Equal(t, "M1 100v-90h8V100zM21 100v-90h8V100zM41 100v-3h8V100z", tab.Eval("document.querySelector('path').getAttribute('d')"))
	tab.Do(chromedp.Click(chromedp.CSS(".points a")))
	assert.Equal(t, "5fear 90%Ana fear", tab.Texts(":target"))
	assert.Equal(t, "How the speakers feel 0", tab.Eval("document.title + ' ' + document.querySelectorAll('img, script, i').length"))
	assert.Empty(t, tab.Fetched())
	tab.Look("awkward")
}

func TestTheLimit(t *testing.T) {
	err := report.Conversations(io.Discard, []erc.Result{result("", slices.Repeat([]string{"A joy"}, report.MaxTurns+1)...)})
	assert.ErrorIs(t, err, erc.ErrTooLarge)
}

func TestEvaluation(t *testing.T) {
	m, err := pretrained.Open(t.Context())
	require.NoError(t, err)
	defer m.Close()
	chats, err := dataset.Read("../examples/labelled-chats.jsonl", dataset.Options{})
	require.NoError(t, err)
	chats = append(chats, erc.Conversation{ID: hostile, Utterances: []erc.Utterance{{Text: hostile}, {Text: "I am so happy, this is wonderful!", Label: "sadness"}}})
	e, err := metrics.Evaluate(t.Context(), m, chats, metrics.Options{})
	require.NoError(t, err)

	url := save(t, func(w io.Writer) error { return report.Evaluation(w, e) })
	tab := browser.Open(t, url)
	assert.Equal(t, fmt.Sprintf("%.1f", 100*e.Accuracy), tab.Eval("document.querySelector('.big').textContent"))
	assert.Equal(t, fmt.Sprint(e.Confusion["anger"]["anger"]), tab.Eval("document.querySelector('.right').textContent"))
	assert.Contains(t, tab.Texts("td small"), fmt.Sprintf("%.1f–", 100*e.Intervals.PerLabel["joy"].F1[0]))
	assert.Equal(t, fmt.Sprint(len(e.Calibration)), tab.Eval("document.querySelectorAll('.chart circle').length"))
	assert.Contains(t, tab.Texts(".said"), hostile+"|I am so happy")
	assert.Empty(t, tab.Fetched())
	tab.Look("evaluation")
}

// BenchmarkOpening times Chromium from asking for 10,000 turns to having drawn the first screen.
func BenchmarkOpening(b *testing.B) {
	turns := slices.Repeat([]string{"Ana joy", "Ben neutral", "Ana anger", "Cy neutral", "Ben sadness"}, 2000)
	for _, length := range []int{10, 10_000} {
		b.Run(fmt.Sprint("in conversations of ", length), func(b *testing.B) {
			var results []erc.Result
			for part := range slices.Chunk(turns, length) {
				results = append(results, result("c", part...))
			}
			url, tab := save(b, func(w io.Writer) error { return report.Conversations(w, results) }), browser.Open(b, "about:blank")
			for b.Loop() {
				tab.Do(chromedp.Navigate(url))
				tab.Picture()
			}
		})
	}
}
