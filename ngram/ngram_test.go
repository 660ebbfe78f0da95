package ngram_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/erc/erc"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/ngram"
)

func Example() {
	m, _ := ngram.New(ngram.Settings{Method: ngram.Naive, MinCount: 1}, erc.WithEvidence())
	_ = m.Learn(nil, erc.Utterance{Text: "Thanks so much!", Label: "joy"})
	_ = m.Learn(nil, erc.Utterance{Text: "It broke again!", Label: "anger"})

	p, _ := erc.NewSession(m).Add(context.Background(), erc.Utterance{Text: "Late again."})
	fmt.Println(p.Label, p.Evidence[0].Text)
	// Output: anger again
}

// corpus makes n conversations, each of the turns "text=label".
func corpus(n int, turns ...string) []erc.Conversation {
	var c erc.Conversation
	for i, turn := range turns {
		text, label, _ := strings.Cut(turn, "=")
		c.Utterances = append(c.Utterances, erc.Utterance{Speaker: fmt.Sprint(i % 2), Text: text, Label: label})
	}
	return slices.Repeat([]erc.Conversation{c}, n)
}

func chats(t *testing.T) []erc.Conversation {
	t.Helper()
	conversations, err := dataset.Read(fixture.Path("parity", "conversations.jsonl"), dataset.Options{})
	require.NoError(t, err)
	return conversations
}

func train(t *testing.T, method ngram.Method, conversations []erc.Conversation) *ngram.Model {
	t.Helper()
	m, err := ngram.Train(t.Context(), ngram.Settings{Method: method}, conversations, nil, erc.WithEvidence())
	require.NoError(t, err)
	return m
}

func classify(t *testing.T, m erc.Classifier, c erc.Conversation) []erc.Prediction {
	t.Helper()
	predictions, err := m.Classify(t.Context(), c)
	require.NoError(t, err)
	return predictions
}

// saved returns the files of m's folder, and the folder.
func saved(t require.TestingT, m *ngram.Model, parent string) (map[string]string, string) {
	dir := filepath.Join(parent, "model")
	require.NoError(t, m.Save(context.Background(), dir, true))
	names, err := fs.Glob(os.DirFS(dir), "*")
	require.NoError(t, err)
	files := map[string]string{}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		files[name] = string(data)
	}
	return files, dir
}

func eachMethod(t *testing.T, test func(*testing.T, ngram.Method)) {
	t.Helper()
	for _, method := range ngram.Methods() {
		t.Run(string(method), func(t *testing.T) { test(t, method) })
	}
}

func TestConformance(t *testing.T) {
	eachMethod(t, func(t *testing.T, method ngram.Method) { erctest.Classifier(t, train(t, method, chats(t))) })
}

func TestAnyTagsAndScripts(t *testing.T) {
	eachMethod(t, func(t *testing.T, method ngram.Method) {
		data := append(corpus(10, "我今天很高兴=开心", "他让我很生气=\"怒\"\t!"), corpus(10, "他让我很生气=\"怒\"\t!", "我今天很高兴=开心")...)
		predictions := classify(t, train(t, method, data), corpus(1, "她真让人生气", "她们都很高兴")[0])
		assert.Equal(t, "\"怒\"\t!", predictions[0].Label)
		assert.Equal(t, "开心", predictions[1].Label)
		assert.True(t, slices.ContainsFunc(predictions[1].Evidence, func(e erc.Evidence) bool {
			return e.Kind == erc.NGram && strings.ContainsAny(e.Text, "高兴")
		}), predictions[1].Evidence)
	})
}

func TestManyTags(t *testing.T) {
	var data []erc.Conversation
	for i := range 150 {
		data = append(data, corpus(4, fmt.Sprintf("word%d=tag%d", i, i))...)
	}
	eachMethod(t, func(t *testing.T, method ngram.Method) {
		e, err := metrics.Evaluate(t.Context(), train(t, method, data), data, metrics.Options{})
		require.NoError(t, err)
		assert.Greater(t, e.Accuracy, 0.95)
	})
}

func TestSavingChangesNothingAndKeepsNoRareText(t *testing.T) {
	eachMethod(t, func(t *testing.T, method ngram.Method) {
		data := append(chats(t), corpus(1, "my password is xyzzy=joy", "Fine.=neutral")...)
		m := train(t, method, data)
		files, dir := saved(t, m, t.TempDir())
		again, _ := saved(t, train(t, method, data), t.TempDir())
		assert.Equal(t, files, again)
		assert.Contains(t, files["table.tsv"], "love")
		assert.NotContains(t, fmt.Sprint(files), "xyzzy")

		opened, err := ngram.Open(t.Context(), dir, erc.WithEvidence())
		require.NoError(t, err)
		for _, c := range append(data, corpus(1, "new words", "new words")...) {
			want, session := classify(t, m, c), erc.NewSession(opened)
			for i, u := range c.Utterances {
				got, err := session.Add(t.Context(), u)
				require.NoError(t, err)
				assert.Equal(t, want[i].Label, got.Label)
				assert.InDelta(t, want[i].Confidence, got.Confidence, 1e-4)
				assert.Len(t, got.Evidence, len(want[i].Evidence))
			}
		}
		require.ErrorContains(t, opened.Learn(nil, data[0].Utterances[0]), "train this one again")
		require.NoError(t, opened.Close())
		_, err = opened.Classify(t.Context(), data[0])
		assert.ErrorIs(t, err, erc.ErrClosed)
	})
}

// The expected probabilities are those of the release that saved the folders.
func TestFormat1Opens(t *testing.T) {
	for method, want := range fixture.JSON[map[string][]float64](t, fixture.Path("vectors", "ngram-format1.json")) {
		m, err := erc.Open(t.Context(), fixture.Path("models", method+"-format1"))
		require.NoError(t, err)
		var got []float64
		for _, p := range classify(t, m, chats(t)[1]) {
			got = append(got, p.Confidence)
		}
		assert.InDeltaSlice(t, want, got, 1e-5, method)
	}
}

func TestAwkwardInput(t *testing.T) {
	long := strings.Repeat("on and ", 50_000)
	eachMethod(t, func(t *testing.T, method ngram.Method) {
		for name, data := range map[string][]erc.Conversation{
			"one utterance":   corpus(1, "=a"),
			"one tag":         corpus(12, "yes=a", "no=a"),
			"a tag seen once": append(corpus(12, "yes=a", "no=b"), corpus(1, long+"=c")...),
		} {
			for _, p := range classify(t, train(t, method, data), corpus(1, "", "unheard of", long, long, "\xff<s>")[0]) {
				sum := 0.0
				for _, s := range p.Scores {
					sum += s.Probability
				}
				assert.InDelta(t, 1, sum, 1e-9, name)
			}
		}
		_, err := ngram.Train(t.Context(), ngram.Settings{Method: method}, corpus(3, "no label"), nil)
		require.ErrorContains(t, err, "no training utterance has a label")

		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = ngram.Train(cancelled, ngram.Settings{Method: method}, chats(t), nil)
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestUnknownWordsFallBackOnThePriorAndTiesOnTheName(t *testing.T) {
	m, err := ngram.New(ngram.Settings{Method: ngram.Naive, MinCount: 100})
	require.NoError(t, err)
	_, err = m.Classify(t.Context(), erc.Conversation{})
	require.ErrorIs(t, err, ngram.ErrUntrained)
	for _, step := range [][2]string{{"b", "b"}, {"a", "a"}, {"b", "b"}} {
		require.NoError(t, m.Learn(nil, erc.Utterance{Text: "hi", Label: step[0]}))
		assert.Equal(t, step[1], classify(t, m, corpus(1, "what")[0])[0].Label)
	}
	assert.InDelta(t, 2.0/3, classify(t, m, corpus(1, "what")[0])[0].Confidence, 1e-6)
}

func TestLearningAndForgettingEqualTrainingAfresh(t *testing.T) {
	dir := t.TempDir()
	fixture.Property(t, func(t *rapid.T) {
		s := ngram.Settings{Method: rapid.SampledFrom(ngram.Methods()[:5]).Draw(t, "method"), MinCount: 1, LengthExponent: 1, Smoothing: 1}
		turns := rapid.SliceOfN(rapid.StringMatching(`([a-d] ){0,7}=[xyz]`), 1, 12).Draw(t, "turns")
		c := corpus(1, turns...)[0]
		before := func(i int) *erc.Utterance {
			if i == 0 {
				return nil
			}
			return &c.Utterances[i-1]
		}
		m, err := ngram.New(s)
		require.NoError(t, err)
		places := make([]int, len(turns))
		for i := range places {
			places[i] = i
		}
		places = rapid.Permutation(places).Draw(t, "order")
		for _, i := range places {
			require.NoError(t, m.Learn(before(i), c.Utterances[i]))
		}
		for _, i := range places[:rapid.IntRange(0, len(turns)-1).Draw(t, "forgotten")] {
			require.NoError(t, m.Forget(before(i), c.Utterances[i]))
			c.Utterances[i].Label = ""
		}
		require.ErrorContains(t, m.Forget(nil, erc.Utterance{Text: "a never", Label: "x"}), "was not learnt")

		afresh, err := ngram.Train(context.Background(), s, []erc.Conversation{c}, nil)
		require.NoError(t, err)
		want, _ := saved(t, afresh, dir)
		got, _ := saved(t, m, dir)
		require.Equal(t, want["table.tsv"], got["table.tsv"])
		require.Equal(t, afresh.Labels(), m.Labels())
	})
}

func TestLearningWhileClassifying(t *testing.T) {
	m, c := train(t, ngram.Analytical, chats(t)), corpus(1, slices.Repeat([]string{"I love it"}, 200)...)[0]
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			_, err := m.Classify(t.Context(), c)
			assert.NoError(t, errors.Join(err, m.Learn(nil, erc.Utterance{Text: "brand new", Label: fmt.Sprint(i)})))
		})
	}
	callers.Wait()
	assert.Len(t, m.Labels(), 3+8)
}

func TestMacroF1WeightsLinearsClasses(t *testing.T) {
	data := append(corpus(30, "hm=common"), append(corpus(10, "hm=rare"), corpus(60, "other=common")...)...)
	for metric, want := range map[metrics.Metric]string{metrics.Accuracy: "common", metrics.MacroF1: "rare"} {
		m, err := ngram.Train(t.Context(), ngram.Settings{Method: ngram.Linear, Metric: metric}, data, data)
		require.NoError(t, err)
		assert.Equal(t, want, classify(t, m, data[0])[0].Label)
	}
}

func TestBadSettings(t *testing.T) {
	for want, s := range map[string]ngram.Settings{
		"not one of the n-gram methods": {},
		"order is 6":                    {Method: ngram.Naive, Order: 6},
		"2 order weights":               {Method: ngram.Weighted, OrderWeights: []float64{1, 1}},
		"only a counting model":         {Method: ngram.Linear},
	} {
		_, err := ngram.New(s)
		assert.ErrorContains(t, err, want)
	}
}
