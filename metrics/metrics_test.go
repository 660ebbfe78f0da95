package metrics_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/metrics"
)

func Example() {
	r, _ := metrics.Score([]metrics.Outcome{
		{Gold: "none", Predicted: "none"},
		{Gold: "none", Predicted: "joy"},
		{Gold: "joy", Predicted: "joy"},
		{Gold: "anger", Predicted: "none"},
	}, "none")
	fmt.Println(r.Accuracy, r.MicroF1, r.PerLabel["joy"].Precision)
	// Output: 0.5 0.5 0.5
}

// The expected reports are from oracle/vectors.py. Each letter is a label.
func TestFiguresEqualScikitLearns(t *testing.T) {
	cases := fixture.JSON[[]struct {
		Gold, Predicted string
		Exclude         []string
		Report          metrics.Report
	}](t, fixture.Path("vectors", "metrics.json"))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		var outcomes []metrics.Outcome
		for i := range len(c.Gold) {
			outcomes = append(outcomes, metrics.Outcome{Gold: c.Gold[i : i+1], Predicted: c.Predicted[i : i+1]})
		}
		got, err := metrics.Score(outcomes, c.Exclude...)
		require.NoError(t, err)
		figures := func(r *metrics.Report) []float64 { return []float64{r.Accuracy, r.WeightedF1, r.MicroF1, r.MacroF1} }
		assert.InDeltaSlice(t, figures(&c.Report), figures(got), 1e-12)
		assert.Equal(t, c.Report.PerLabel, got.PerLabel)
		assert.Equal(t, c.Report.Confusion, got.Confusion)
	}
}

func TestCalibrationError(t *testing.T) {
	r, err := metrics.Score([]metrics.Outcome{{"a", "a", 1}, {"a", "b", 0.96}, {"a", "a", 0.5}, {"a", "a", 0.5}})
	require.NoError(t, err)
	assert.InDelta(t, 0.5*(0.98-0.5)+0.5*(1-0.5), r.ECE, 1e-12)

	_, err = metrics.Score([]metrics.Outcome{{"a", "a", -1}})
	assert.ErrorContains(t, err, "not from 0 to 1")
}

func TestBootstrapResamplesConversations(t *testing.T) {
	right, wrong := slices.Repeat([]metrics.Outcome{{"a", "a", 1}}, 20), slices.Repeat([]metrics.Outcome{{"a", "b", 1}}, 20)
	intervals, err := metrics.Bootstrap(slices.Repeat([][]metrics.Outcome{right, wrong}, 50))
	require.NoError(t, err)
	// 100 coin tosses give 0.5 ± 1.96 × 0.05; 2,000 would give ± 0.02.
	assert.InDeltaSlice(t, []float64{0.402, 0.598}, intervals.Accuracy[:], 0.015)

	intervals, err = metrics.Bootstrap([][]metrics.Outcome{right, nil})
	require.NoError(t, err)
	assert.Nil(t, intervals)
}

// parrot answers with the text.
type parrot struct{}

func (parrot) Labels() []string { return []string{"joy", "neutral"} }

func (parrot) Classify(_ context.Context, c erc.Conversation) (all []erc.Prediction, _ error) {
	for _, u := range c.Utterances {
		all = append(all, erc.Prediction{Label: u.Text, Confidence: 1})
	}
	return all, nil
}

func TestEvaluate(t *testing.T) {
	corpus := []erc.Conversation{{Utterances: []erc.Utterance{
		{Text: "joy", Label: "happiness"}, {Text: "joy"}, {Text: "neutral", Label: "neutral"}, {Text: "joy", Label: "fear"},
	}}}
	e, err := metrics.Evaluate(t.Context(), parrot{}, corpus, metrics.Options{Map: map[string]string{"happiness": "joy"}})
	require.NoError(t, err)
	assert.Equal(t, 3, e.Utterances)
	assert.InDelta(t, 2.0/3, e.Accuracy, 1e-12)
	assert.Equal(t, map[string]int{"fear": 1}, e.Unknown)

	for want, o := range map[string]metrics.Options{
		`cannot exclude "none"`:  {Exclude: []string{"none"}},
		"no label would be left": {Exclude: []string{"joy", "neutral", "fear", "happiness"}},
		`cannot map "glee"`:      {Map: map[string]string{"glee": "joy"}},
		`cannot map to "glee"`:   {Map: map[string]string{"happiness": "glee"}},
	} {
		_, err := metrics.Evaluate(t.Context(), parrot{}, corpus, o)
		require.ErrorContains(t, err, want)
	}
	_, err = metrics.Evaluate(t.Context(), parrot{}, nil, metrics.Options{})
	assert.ErrorIs(t, err, metrics.ErrNoLabels)
}

// guesser answers with a turn's text, and is as confident as its speaker's name is long, in tenths.
type guesser struct{}

func (guesser) Labels() []string { return []string{"a", "b"} }

func (guesser) Classify(_ context.Context, c erc.Conversation) (all []erc.Prediction, _ error) {
	for _, u := range c.Utterances {
		all = append(all, erc.Prediction{Label: u.Text, Confidence: float64(len(u.Speaker)) / 10})
	}
	return all, nil
}

func TestCalibrationMistakesAndIntervalsByLabel(t *testing.T) {
	turn := func(gold, guess string, tenths int) erc.Utterance {
		return erc.Utterance{Label: gold, Text: guess, Speaker: strings.Repeat("x", tenths)}
	}
	e, err := metrics.Evaluate(t.Context(), guesser{}, []erc.Conversation{
		{ID: "1", Utterances: []erc.Utterance{turn("a", "a", 5), turn("a", "b", 5), turn("", "b", 9), turn("a", "a", 5), turn("a", "b", 9)}},
		{ID: "2", Utterances: []erc.Utterance{turn("a", "a", 5)}},
	}, metrics.Options{})
	require.NoError(t, err)
	assert.Equal(t, []metrics.Bin{{Confidence: 0.5, Accuracy: 0.75, Utterances: 4}, {Confidence: 0.9, Utterances: 1}}, e.Calibration)
	require.Len(t, e.Mistakes, 2)
	assert.Equal(t, [3]int{1, 4, 2}, [3]int{e.Mistakes[0].Start, len(e.Mistakes[0].Predictions), len(e.Mistakes[1].Predictions)})
	// A quarter of the resamples have only the first conversation, and a quarter only the second.
	assert.Equal(t, metrics.LabelIntervals{Precision: metrics.Interval{1, 1}, Recall: metrics.Interval{0.5, 1}, F1: metrics.Interval{2.0 / 3, 1}}, e.Intervals.PerLabel["a"])
}
