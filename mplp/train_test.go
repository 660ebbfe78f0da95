//go:build libtorch

package mplp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/metrics"
	"github.com/erc/erc/retriever"
)

// trained returns the checksums of the files that a job makes.
func trained(t *testing.T, j Job) map[string]folder.Sum {
	t.Helper()
	_, err := Train(t.Context(), j)
	require.NoError(t, err)
	assert.NoDirExists(t, j.Out+".checkpoints")
	return fixture.JSON[struct{ Files map[string]folder.Sum }](t, filepath.Join(j.Out, "erc.json")).Files
}

// interrupt runs a job until a task has come so far, with a checkpoint at every step.
func interrupt(t *testing.T, j Job, task string, done int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	j.CheckpointEvery = time.Nanosecond
	j.Progress = func(p erc.Progress) {
		if ctx.Err() != nil {
			assert.Fail(t, "training went on after it was cancelled", "%+v", p)
		}
		if p.Task == task && p.Done >= done {
			cancel()
		}
	}
	_, err := Train(ctx, j)
	require.ErrorIs(t, err, context.Canceled)
}

func TestItLearnsAnyLabels(t *testing.T) {
	for _, p := range []torch.Precision{torch.Float32, torch.BF16} {
		t.Run(string(p), func(t *testing.T) { learn(t, backends.Torch(p)) })
	}
}

// learn trains on a backend, and classifies on the default one.
func learn(t *testing.T, b graph.TrainingBackend) {
	j := tinyJob(t)
	j.Backend = b
	corpus := func(speakers ...string) (cs []erc.Conversation) {
		for _, speaker := range speakers {
			cs = append(cs, erc.Conversation{Utterances: []erc.Utterance{{Speaker: speaker, Text: "the keys", Label: "🔑"}}},
				erc.Conversation{Utterances: []erc.Utterance{{Speaker: speaker, Text: "I love plates", Label: "churn risk"}}})
		}
		return cs
	}
	j.Train, j.Dev = corpus(slices.Repeat([]string{"Ana", "Ben", "Cleo", "Dev"}, 10)...), nil
	j.Settings.Epochs1, j.Settings.Epochs2, j.Settings.Warmup1, j.Settings.Rate = 12, 6, 0.1, 5e-3
	summary, err := Train(t.Context(), j)
	require.NoError(t, err)
	assert.Equal(t, Summary{DevScores: []float64{1, 1}}, summary)

	e, err := metrics.Evaluate(t.Context(), open(t, j.Out), corpus("Ana", "Dev"), metrics.Options{})
	require.NoError(t, err)
	assert.InDelta(t, 1, e.Accuracy, 0)
}

func TestResumingEndsWithTheSameModel(t *testing.T) {
	want := trained(t, tinyJob(t))
	j := tinyJob(t)
	for _, stop := range []erc.Progress{
		{Task: "stage 1", Done: 2}, {Task: "stage 1, dev"}, {Task: "stage 1", Done: 5},
		{Task: "features"}, {Task: "stage 2", Done: 1}, {Task: "stage 2", Done: 3},
	} {
		interrupt(t, j, stop.Task, stop.Done)
	}
	var steps []string
	j.Progress = func(p erc.Progress) {
		if p.Loss > 0 {
			steps = append(steps, fmt.Sprint(p.Task, ": ", p.Done))
		}
	}
	assert.Equal(t, want, trained(t, j))
	assert.Equal(t, []string{"stage 2: 3", "stage 2: 4"}, steps, "it starts at the step that had no checkpoint")

	reseeded := tinyJob(t)
	reseeded.Settings.Seed++
	assert.NotEqual(t, want[stage1File], trained(t, reseeded)[stage1File])
}

func TestAnotherRunsCheckpointIsRefused(t *testing.T) {
	j := tinyJob(t)
	interrupt(t, j, "stage 1", 2)
	otherBase := fixture.Copy(t, "tiny-bart")
	fixture.Edit(t, filepath.Join(otherBase, "config.json"), func(s string) string { return s + " " })
	for want, change := range map[string]func(*Job){
		"batch-size was 8 and is now 4": func(j *Job) { j.Settings.BatchSize = 4 },
		"the training data was":         func(j *Job) { j.Train = j.Train[:2] },
		"the dev data was":              func(j *Job) { j.Dev = j.Train },
		"the base was":                  func(j *Job) { j.Base = otherBase },
		"the retriever was bm25 and is": func(j *Job) { j.Retriever = retriever.BM25{K1: 1} },
	} {
		other := j
		change(&other)
		_, err := Train(t.Context(), other)
		require.ErrorContains(t, err, want)
	}

	states, err := filepath.Glob(j.Out + ".checkpoints/*.safetensors")
	require.NoError(t, err)
	require.Len(t, states, 1, "a refusal deletes nothing")
	fixture.Edit(t, states[0], func(s string) string { return s[:len(s)-1] + "x" })
	_, err = Train(t.Context(), j)
	assert.ErrorContains(t, err, "is damaged")
}

func TestOneRunAtATime(t *testing.T) {
	j := tinyJob(t)
	second := j
	j.Progress = func(p erc.Progress) {
		if p.Task == "stage 2" && p.Done == 1 {
			_, err := Train(t.Context(), second)
			assert.ErrorContains(t, err, "another run is training")
		}
	}
	trained(t, j)
}

func TestDivergingKeepsTheLastGoodCheckpoint(t *testing.T) {
	j := tinyJob(t)
	j.Settings.Rate, j.CheckpointEvery = 1e30, time.Nanosecond
	_, err := Train(t.Context(), j)
	require.ErrorIs(t, err, graph.ErrNotFinite)
	require.ErrorIs(t, err, erc.ErrDiverged)
	assert.NoDirExists(t, j.Out)

	states, err := filepath.Glob(j.Out + ".checkpoints/*.safetensors")
	require.NoError(t, err)
	require.Len(t, states, 1)
	state, err := tensorfile.Open(os.DirFS(filepath.Dir(states[0])), filepath.Base(states[0]))
	require.NoError(t, err)
	defer state.Close()
	for _, name := range state.Names() {
		_, err := state.Tensor(name) // fails unless it is finite
		require.NoError(t, err)
	}
}

func TestAblationsShareOneStage1(t *testing.T) {
	full := tinyJob(t)
	whole := trained(t, full)
	reusing := func(ablations ...Ablation) Job {
		j := tinyJob(t)
		j.Base, j.Stage1, j.Settings = "", full.Out, j.Settings.Ablate(ablations...)
		j.Progress = func(p erc.Progress) { assert.NotEqual(t, "stage 1", p.Task) }
		return j
	}
	assert.Equal(t, whole, trained(t, reusing()))

	distinct := map[folder.Sum]bool{whole[stage2File]: true}
	for _, ablations := range append(slices.Collect(slices.Chunk(Ablations(), 1)), []Ablation{NoHistory, NoExperience}) {
		j := reusing(ablations...)
		files := trained(t, j)
		assert.Equal(t, whole[stage1File], files[stage1File])
		assert.False(t, distinct[files[stage2File]], ablations)
		distinct[files[stage2File]] = true
		assert.Len(t, classify(t, open(t, j.Out, erc.WithEvidence()), j.Train[0].Utterances), 24)
		if !j.Settings.Retrieves() {
			assert.NotContains(t, files, utterancesFile, "no training text is kept without a use for it")
		}
	}

	other := reusing()
	other.Train = other.Train[:2]
	_, err := Train(t.Context(), other)
	assert.ErrorContains(t, err, "the training data was")
}

func TestATrainingTurnNeverRetrievesItsOwnConversation(t *testing.T) {
	j := tinyJob(t)
	// This retriever puts all 24 turns of the first conversation ahead of the rest.
	j.Retriever = custom(func(_ context.Context, query erc.Utterance, k int) (hits []erc.Hit, _ error) {
		assert.Empty(t, query.Label)
		for i := range min(k, 32) {
			hits = append(hits, erc.Hit{Index: i})
		}
		return hits, nil
	})
	run := &trainer{Job: j}
	require.NoError(t, run.prepare(t.Context()))
	run.experience.features = graph.Matrix(make([]float32, 32), 1)
	require.NoError(t, run.setHits(t.Context()))
	for i, e := range run.train {
		first := 0
		if i < 24 {
			first = 24
		}
		if e.class >= 0 {
			require.Len(t, e.hits, 3)
			assert.Same(t, &run.experience.utterances[first], e.hits[0].Utterance)
		}
	}
	require.NoError(t, run.close())

	trained(t, j)
	_, err := Open(t.Context(), j.Out, erc.WithBackend(j.Backend))
	assert.ErrorContains(t, err, `trained with the retriever "mine"`)
}

func TestHeldOutConversationsStayOutOfTheModel(t *testing.T) {
	j := tinyJob(t)
	j.Dev = nil
	data, err := j.data()
	require.NoError(t, err)
	trained(t, j)
	stored, err := os.ReadFile(filepath.Join(j.Out, utterancesFile))
	require.NoError(t, err)
	assert.Contains(t, string(stored), data.Train[0].Utterances[0].Text)
	assert.NotContains(t, string(stored), data.Dev[0].Utterances[0].Text)
}

func TestMacroF1WeightsTheClasses(t *testing.T) {
	j := tinyJob(t)
	j.Settings.Metric = metrics.MacroF1
	data, err := j.data()
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float32{25.0 / 3 / 7, 25.0 / 3 / 8, 25.0 / 3 / 10}, data.ClassWeights(), 1e-6)
	assert.NotEqual(t, trained(t, tinyJob(t))[stage1File], trained(t, j)[stage1File])
}

func TestCheckpointLayouts(t *testing.T) {
	original, err := tensorfile.Open(os.DirFS(fixture.Path("tiny-bart")), "model.safetensors")
	require.NoError(t, err)
	defer original.Close()
	// Two shards, with the prefix "model.", and the embedding under the output layer's name.
	dir, renamed, shards, index := fixture.Copy(t, "tiny-bart"), graph.WeightMap{}, map[string][]graph.Param{}, map[string]string{}
	require.NoError(t, os.Remove(filepath.Join(dir, "model.safetensors")))
	for i, name := range original.Names() {
		key, shard := strings.Replace("model."+name, "model.shared", "lm_head", 1), fmt.Sprint(i%2, ".safetensors")
		renamed[key], err = original.Tensor(name)
		require.NoError(t, err)
		shards[shard], index[key] = append(shards[shard], graph.Param{Name: key, Shape: renamed[key].Shape}), shard
	}
	for shard, params := range shards {
		file, err := os.Create(filepath.Join(dir, shard))
		require.NoError(t, err)
		require.NoError(t, tensorfile.Write(file, params, renamed))
		require.NoError(t, file.Close())
	}
	text, err := json.Marshal(map[string]any{"weight_map": index})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "model.safetensors.index.json"), text, 0o600))

	j := tinyJob(t)
	j.Base = dir
	assert.Equal(t, trained(t, tinyJob(t)), trained(t, j))
}

func TestBadJobs(t *testing.T) {
	base := func(file, from, to string) func(*Job) {
		dir := fixture.Copy(t, "tiny-bart")
		fixture.Edit(t, filepath.Join(dir, file), func(s string) string { return strings.Replace(s, from, to, 1) })
		return func(j *Job) { j.Base = dir }
	}
	for want, change := range map[string]func(*Job){
		`of type "bert": use a BART`:        base("config.json", `"bart"`, `"bert"`),
		"missing weight model.encoder.laye": base("config.json", `"encoder_layers": 2`, `"encoder_layers": 3`),
		"where the model needs [500 16]":    base("config.json", `"vocab_size": 400`, `"vocab_size": 500`),
		"the model's own tokenizer":         base("config.json", `"vocab_size": 400`, `"vocab_size": 300`),
		"model.safetensors is damaged":      base("model.safetensors", `"dtype"`, `dtype`),
		"lower max-tokens to":               func(j *Job) { j.Settings.MaxTokens = 256 },
		"batch-size is 0":                   func(j *Job) { j.Settings.BatchSize = 0 },
		"cannot be combined":                func(j *Job) { j.Settings = j.Settings.Ablate(Add, Concat) },
		`cannot exclude "none"`:             func(j *Job) { j.Settings.Exclude = []string{"none"} },
		"no training utterance has a label": func(j *Job) { j.Train = nil },
		"cannot be inside":                  func(j *Job) { j.Checkpoints = filepath.Join(j.Out, "work") },
		`the dev data has the label "glee"`: func(j *Job) { j.Dev = []erc.Conversation{{Utterances: []erc.Utterance{{Label: "glee"}}}} },
	} {
		j := tinyJob(t)
		change(&j)
		_, err := Train(t.Context(), j)
		require.ErrorContains(t, err, want)
		left, err := os.ReadDir(filepath.Dir(j.Out))
		require.NoError(t, err)
		assert.Empty(t, left, want)
	}
}

func TestPresets(t *testing.T) {
	for name, want := range map[string]string{
		"meld":        "4+1 0.6 0.6 3 0.3 128 weighted-f1 [] true",
		"iemocap":     "10+1 0.8 0.6 3 0.1 160 weighted-f1 [] true",
		"dailydialog": "4+1 0.3 0.3 5 0.2 128 micro-f1 [none] false",
	} {
		s, err := Preset(name)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprintf("%d+%d %v %v %d %v %d %s %v %v", s.Epochs1, s.Epochs2, s.Warmup1, s.Warmup2, s.K, s.Alpha, s.MaxTokens, s.Metric, s.Exclude, s.BERTScore))
	}
}

func TestMemoryStaysFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 2,000 steps")
	}
	j := tinyJob(t)
	j.Settings.BatchSize, j.Settings.Rate, j.Settings.Epochs2 = 1, 1e-4, 88 // 2,200 steps
	j.Dev = j.Dev[1:]
	resident := map[int]int{}
	j.Progress = func(p erc.Progress) {
		if p.Task == "stage 2" && (p.Done == 200 || p.Done == 2200) {
			resident[p.Done] = fixture.Resident(t)
		}
	}
	trained(t, j)
	t.Logf("resident: %d kB at step 200, %d kB at step 2,200", resident[200]>>10, resident[2200]>>10)
	require.Len(t, resident, 2)
	assert.Less(t, resident[2200]-resident[200], 8<<20)
}

// The expected features are transformers' for the first turns of MELD dev, from oracle/vectors.py.
func TestRealFeaturesMatchPyTorch(t *testing.T) {
	want := fixture.JSON[[][]float32](t, fixture.Oracle(t, "features.json"))
	j := tinyJob(t)
	j.Settings, j.Base = Defaults(), fixture.Oracle(t, "base")
	j.Train, j.Dev = readCorpus(t, fixture.Corpus(t, "meld", "dev_sent_emo.csv")), nil
	j.Dev = j.Train
	run := &trainer{Job: j}
	defer func() { assert.NoError(t, run.close()) }()
	require.NoError(t, run.prepare(t.Context()))
	run.train, run.dev = run.train[:len(want)], nil
	program, err := run.layout.stage1(false)
	require.NoError(t, err)
	require.NoError(t, run.setFeatures(t.Context(), graph.WithNew(program, run.base.weights(), 1)))

	var worst float32
	for i, v := range slices.Concat(want...) {
		worst = max(worst, v-run.experience.features.Data[i], run.experience.features.Data[i]-v)
	}
	t.Logf("largest difference in %d features: %.1e", len(want), worst)
	assert.Less(t, worst, float32(1e-3))
}

// A smallCard runs out of memory in stage 2, on a pass of more than three utterances.
type smallCard struct{ graph.TrainingBackend }

type smallTrainer struct{ graph.Trainer }

func (c smallCard) Train(ctx context.Context, p *graph.Program, w graph.Weights) (graph.Trainer, error) {
	trainer, err := c.TrainingBackend.Train(ctx, p, w)
	return smallTrainer{trainer}, err
}

func (s smallTrainer) Accumulate(ctx context.Context, entry string, in graph.Inputs, seed uint64) error {
	if in["history"] != nil && len(in["feels"].(graph.Indices)) > 3 {
		return graph.ErrOutOfMemory
	}
	return s.Trainer.Accumulate(ctx, entry, in, seed)
}

func TestAccumulatingFitsASmallCardAndChangesNoGradient(t *testing.T) {
	job := func(b graph.TrainingBackend, base string) Job {
		j := tinyJob(t)
		j.Backend, j.Base, j.Settings.HeadDropout, j.Settings.HistoryDropout = b, base, 0, 0
		return j
	}
	curve := func(j Job) (losses []float64) {
		trained(t, j)
		for _, point := range fixture.JSON[train.Record](t, filepath.Join(j.Out, train.RecordFile)).Stages[1].Curve {
			losses = append(losses, point[1])
		}
		return losses
	}
	base := fixture.Copy(t, "tiny-bart")
	fixture.Edit(t, filepath.Join(base, "config.json"), func(s string) string {
		return regexp.MustCompile(`dropout": [\d.]+`).ReplaceAllString(s, `dropout": 0`)
	})
	j := job(smallCard{backends.Torch(torch.Float32)}, base)
	_, err := Train(t.Context(), j)
	require.ErrorContains(t, err, "stage 2: the device ran out of memory")
	var memory *erc.MemoryError
	require.ErrorAs(t, err, &memory)
	assert.Equal(t, 2, memory.Accumulate)

	j.Accumulate, j.Progress = 3, func(p erc.Progress) { assert.NotEqual(t, "stage 1", p.Task, "its checkpoint is kept") }
	want := curve(job(torch.Backend{Threads: 1}, base))
	require.Len(t, want, 4)
	assert.InDeltaSlice(t, want, curve(j), 1e-3)
}

func TestACheckpointMovesBetweenDevices(t *testing.T) {
	j := tinyJob(t)
	for i, b := range []torch.Backend{backends.Torch(torch.BF16), {Threads: 1}} {
		j.Backend = b
		interrupt(t, j, "stage 1", 2+2*i)
	}
	var notes []string
	j.Backend, j.Progress = backends.Torch(torch.BF16), func(p erc.Progress) { notes = append(notes, p.Note) }
	trained(t, j)
	assert.Contains(t, notes, "resuming stage 1 after step 3")
}
