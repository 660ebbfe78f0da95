//go:build libtorch

package compact

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/internal/normalise"
	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/metrics"
)

// echoes are conversations whose second turn has the label of the first, and says nothing itself.
func echoes(van, plates string) []erc.Conversation {
	echo := func(text, label string) erc.Conversation {
		return erc.Conversation{Utterances: []erc.Utterance{{Speaker: "A", Text: text, Label: label}, {Speaker: "B", Text: "Fine.", Label: label}}}
	}
	return slices.Repeat([]erc.Conversation{echo("the van", van), echo("new plates", plates)}, 8)
}

func tinyJob(t *testing.T) Job {
	t.Helper()
	s := Defaults()
	s.Epochs, s.BatchSize, s.Rate, s.HeadRate = 30, 8, 3e-3, 5e-3
	return Job{
		Settings: s, Train: echoes("joy", "anger"), Dev: echoes("joy", "anger"), Base: os.DirFS(fixture.Path("tiny-bert")),
		Backend: backends.Torch(torch.Float32), Out: filepath.Join(t.TempDir(), "model"),
	}
}

func accuracy(t *testing.T, j Job, test []erc.Conversation) float64 {
	t.Helper()
	_, err := Train(t.Context(), j)
	require.NoError(t, err)
	e, err := metrics.Evaluate(t.Context(), open(t, j.Out), test, metrics.Options{})
	require.NoError(t, err)
	return e.Accuracy
}

func TestItLearnsFromHistory(t *testing.T) {
	j, blind := tinyJob(t), tinyJob(t)
	blind.Settings.History, blind.Base = 0, os.DirFS(fixture.Path("tiny-roberta"))
	assert.InDelta(t, 1, accuracy(t, j, j.Dev), 0)
	assert.InDelta(t, 0.75, accuracy(t, blind, j.Dev), 0)

	narrow := tinyJob(t)
	narrow.Backend, narrow.Accumulate = backends.Torch(torch.BF16), 2
	assert.InDelta(t, 1, accuracy(t, narrow, j.Dev), 0)
}

func TestItStartsFromAModelOrLearnsFromOne(t *testing.T) {
	first := tinyJob(t)
	require.InDelta(t, 1, accuracy(t, first, first.Dev), 0)

	frozen := tinyJob(t)
	frozen.Base, frozen.Settings.Rate, frozen.Settings.HeadRate, frozen.Settings.Epochs = os.DirFS(first.Out), 1e-12, 0, 1
	frozen.Train = append(frozen.Train, echoes("a new first label", "anger")[0])
	assert.InDelta(t, 1, accuracy(t, frozen, first.Dev), 0, "labels keep their rows")

	relabelled := tinyJob(t)
	relabelled.Base, relabelled.Train, relabelled.Dev = os.DirFS(first.Out), echoes("🚚", "dish"), echoes("🚚", "dish")
	assert.InDelta(t, 1, accuracy(t, relabelled, relabelled.Dev), 0)

	student := tinyJob(t)
	student.Train, student.Teacher = append(echoes("", ""), echoes("anger", "joy")[:2]...), open(t, first.Out)
	assert.InDelta(t, 1, accuracy(t, student, first.Dev), 0, "the teacher outweighs a few wrong labels")

	relabelled.Teacher, relabelled.Force = student.Teacher, true
	_, err := Train(t.Context(), relabelled)
	require.ErrorContains(t, err, "the teacher has the labels")
	relabelled.Base = os.DirFS(fixture.Path("models", "mplp-format1"))
	_, err = Train(t.Context(), relabelled)
	assert.ErrorContains(t, err, "of kind mplp, not compact")
}

func TestResumingEndsWithTheSameModel(t *testing.T) {
	weights := func(j Job) []byte {
		_, err := Train(t.Context(), j)
		require.NoError(t, err)
		data, err := os.ReadFile(filepath.Join(j.Out, weightsFile))
		require.NoError(t, err)
		return data
	}
	j := tinyJob(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := j
	stopped.CheckpointEvery, stopped.Progress = time.Nanosecond, func(p erc.Progress) {
		if p.Done == 7 {
			cancel()
		}
	}
	_, err := Train(ctx, stopped)
	require.ErrorIs(t, err, context.Canceled)
	require.DirExists(t, j.Out+".checkpoints")
	assert.True(t, slices.Equal(weights(tinyJob(t)), weights(j)))
}

func TestRunsTeachEachLabelledTurnOnceWithAllItsHistory(t *testing.T) {
	j := tinyJob(t)
	long := erc.Conversation{Utterances: slices.Repeat(corpus(t)[0].Utterances, 5)}
	for i := 30; i < 70; i++ {
		long.Utterances[i].Label = ""
	}
	data, err := train.NewData([]erc.Conversation{long}, j.Dev, metrics.Accuracy, nil)
	require.NoError(t, err)
	n, err := newNetwork(j.Base, j.Settings, latest(), len(data.Labels))
	require.NoError(t, err)
	l, err := newExamples(t.Context(), n, data, nil)
	require.NoError(t, err)

	var want, got []string
	for _, u := range long.Utterances {
		if u.Label != "" {
			want = append(want, u.Text+u.Label)
		}
	}
	for i, run := range l.runs {
		assert.LessOrEqual(t, len(run), 3*n.History)
		assert.Empty(t, l.inputs([]int{i}, nil)["remembered"].(graph.Tensor).Data)
		for _, e := range run {
			if e.weight > 0 {
				got = append(got, e.Turn.text+data.Labels[slices.Index(e.want, 1)])
			}
		}
	}
	assert.Equal(t, want, got)
}

func trainedFrom(t *testing.T, j Job) computation {
	t.Helper()
	j.Settings.Epochs = 1
	_, err := Train(t.Context(), j)
	require.NoError(t, err)
	c, err := readComputation(open(t, j.Out).Info())
	require.NoError(t, err)
	return c
}

func TestAModelNormalisesTextAsItsBaseDid(t *testing.T) {
	assert.Equal(t, normalise.Latest, trainedFrom(t, tinyJob(t)).Normalisation)

	j := tinyJob(t)
	j.Base = os.DirFS(fixture.Path("models", "compact-format1"))
	assert.Equal(t, normalise.Spelling, trainedFrom(t, j).Normalisation)
}

func TestAFrozenVocabularyIsAllThatStaysTheSame(t *testing.T) {
	j := tinyJob(t)
	j.Settings.FreezeVocabulary = true
	trainedFrom(t, j)
	read := func(files fs.FS, name string) []float32 {
		b, err := openBase(t.Context(), files, j.Settings, []string{"a"})
		require.NoError(t, err)
		defer b.Close()
		tensor, err := b.network.encoder.Weights(b.Set).Tensor("embeddings." + name + "_embeddings.weight")
		require.NoError(t, err)
		return tensor.Data
	}
	assert.True(t, slices.Equal(read(j.Base, "word"), read(os.DirFS(j.Out), "word")))
	assert.False(t, slices.Equal(read(j.Base, "position"), read(os.DirFS(j.Out), "position")))
}
