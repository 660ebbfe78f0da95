package huggingface_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/erctest"
	"github.com/erc/erc/export"
	"github.com/erc/erc/huggingface"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tensorfile"
)

func Example() {
	model, err := huggingface.Open(context.Background(), "../testdata/classifiers/bert-multi")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer model.Close()
	fmt.Println(model.Labels(), model.Calibrated())
	// Output: [anger fear joy love neutral] false
}

// An example is a text, with what transformers made of it.
type example struct {
	Text   string
	IDs    []int32
	Logits []float64
}

func examples(t *testing.T, name string) []example {
	t.Helper()
	return fixture.JSON[[]example](t, fixture.Path("vectors", "logits-"+name+".json"))
}

func open(t *testing.T, dir string, options ...erc.Option) *erc.Model {
	t.Helper()
	m, err := erc.Open(t.Context(), dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

func exported(t *testing.T, dir string, o export.Options) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	require.NoError(t, export.Folder(t.Context(), dir, out, o))
	return out
}

func classify(t *testing.T, m *erc.Model, texts ...string) []erc.Prediction {
	t.Helper()
	var c erc.Conversation
	for _, text := range texts {
		c.Utterances = append(c.Utterances, erc.Utterance{Speaker: "Ana", Text: text})
	}
	predictions, err := m.Classify(t.Context(), c)
	require.NoError(t, err)
	return predictions
}

// configured returns a copy of a tiny classifier with other settings. A nil value deletes its key.
func configured(t *testing.T, name string, settings map[string]any) string {
	t.Helper()
	dir := fixture.Copy(t, "classifiers", name)
	path := filepath.Join(dir, "config.json")
	config := fixture.JSON[map[string]any](t, path)
	for key, value := range settings {
		config[key] = value
		if value == nil {
			delete(config, key)
		}
	}
	data, err := json.Marshal(config)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return dir
}

// compare checks m's answers against transformers' logits for the checkpoint in dir.
func compare(t *testing.T, m *erc.Model, dir string, all []example, tolerance float64) {
	t.Helper()
	config := fixture.JSON[struct {
		Labels  map[string]string `json:"id2label"`
		Problem string            `json:"problem_type"`
	}](t, filepath.Join(dir, "config.json"))
	require.Equal(t, slices.Sorted(maps.Values(config.Labels)), m.Labels())
	require.NotEmpty(t, all)
	var texts []string
	for _, e := range all {
		texts = append(texts, e.Text)
	}

	for i, p := range classify(t, m, texts...) {
		sum := 0.0
		for _, logit := range all[i].Logits {
			sum += math.Exp(logit)
		}
		softmax := map[string]float64{}
		sigmoids := map[string]float64{}
		for id, logit := range all[i].Logits {
			label := config.Labels[strconv.Itoa(id)]
			softmax[label] = math.Exp(logit) / sum
			sigmoids[label] = math.Exp(logit) / (1 + math.Exp(logit))
		}
		assert.InDeltaMapValues(t, softmax, p.Probabilities(), tolerance, "text %d", i)
		if config.Problem != "multi_label_classification" {
			assert.Nil(t, p.Independent)
			continue
		}
		assert.InDeltaMapValues(t, sigmoids, erc.Prediction{Scores: p.Independent}.Probabilities(), tolerance, "text %d", i)
		for rank, score := range p.Scores {
			assert.Equal(t, score.Label, p.Independent[rank].Label, "both lists are best first")
		}
	}
}

func forEachClassifier(t *testing.T, test func(t *testing.T, name, dir string)) {
	for _, architecture := range nn.Architectures() {
		for _, name := range []string{architecture + "-single", architecture + "-multi"} {
			t.Run(name, func(t *testing.T) { test(t, name, fixture.Path("classifiers", name)) })
		}
	}
}

func TestAnswersEqualTransformers(t *testing.T) {
	forEachClassifier(t, func(t *testing.T, name, dir string) {
		for _, b := range backends.All {
			compare(t, open(t, dir, erc.WithBackend(b)), dir, examples(t, name), 1e-4)
		}
	})
}

func TestRealAnswersEqualTransformers(t *testing.T) {
	dir := fixture.Oracle(t, "sst-2")
	compare(t, open(t, dir), dir, fixture.JSON[[]example](t, fixture.Oracle(t, "logits-sst-2.json")), 1e-4)
}

func TestTheClassifierSuite(t *testing.T) {
	for _, name := range []string{"distilbert-single", "modernbert-multi"} {
		m := open(t, fixture.Path("classifiers", name))
		erctest.Classifier(t, m)
		assert.Zero(t, m.Window())
		assert.False(t, m.Calibrated())
	}
}

func TestAnExportOpensWithTheSameAnswers(t *testing.T) {
	forEachClassifier(t, func(t *testing.T, name, dir string) {
		float := exported(t, dir, export.Options{ONNX: true})
		compare(t, open(t, float), dir, examples(t, name), 1e-4)
		assert.FileExists(t, filepath.Join(float, "model.onnx"))
		page, err := os.ReadFile(filepath.Join(float, "ONNX.md"))
		require.NoError(t, err)
		assert.Contains(t, string(page), "the labels of `id2label`")
		assert.NotContains(t, string(page), "|  |", "the page explains every input and output")
		assert.NotContains(t, string(page), "For calibrated")

		quantised := exported(t, dir, export.Options{Int8: true})
		weights, err := os.ReadFile(filepath.Join(quantised, "model.safetensors"))
		require.NoError(t, err)
		assert.Contains(t, string(weights), `"dtype":"I8"`)
		m := open(t, quantised)
		compare(t, m, dir, examples(t, name), 0.05)
		assert.False(t, m.Calibrated())
		again := open(t, exported(t, quantised, export.Options{}))
		assert.Equal(t, classify(t, m, "The van is late."), classify(t, again, "The van is late."), "int8 stays as it is")
	})
}

func TestAnExportOfVersion1Opens(t *testing.T) {
	const name = "modernbert-multi"
	compare(t, open(t, "testdata/exported-version1"), fixture.Path("classifiers", name), examples(t, name), 1e-4)
}

// rewriteWeights replaces a folder's weights with the files that fileOf names. It drops a
// weight whose file is "".
func rewriteWeights(t *testing.T, dir string, fileOf func(weight string) string) map[string]string {
	t.Helper()
	stored, err := tensorfile.Open(os.DirFS(dir), "model.safetensors")
	require.NoError(t, err)
	weights := graph.WeightMap{}
	params := map[string][]graph.Param{}
	index := map[string]string{}
	for _, name := range stored.Names() {
		weights[name], err = stored.Tensor(name)
		require.NoError(t, err)
		if file := fileOf(name); file != "" {
			params[file] = append(params[file], graph.Param{Name: name, Shape: weights[name].Shape})
			index[name] = file
		}
	}
	require.NoError(t, stored.Close())
	require.NoError(t, os.Remove(filepath.Join(dir, "model.safetensors")))
	for file := range params {
		f, err := os.Create(filepath.Join(dir, file))
		require.NoError(t, err)
		require.NoError(t, tensorfile.Write(f, params[file], weights))
		require.NoError(t, f.Close())
	}
	return index
}

func TestShardsOpenAndAreExportedAsOneFile(t *testing.T) {
	const name = "roberta-single"
	dir := fixture.Copy(t, "classifiers", name)
	shardOf := rewriteWeights(t, dir, func(weight string) string { return fmt.Sprintf("shard%d.safetensors", len(weight)%2) })
	index, err := json.Marshal(map[string]any{"weight_map": shardOf})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "model.safetensors.index.json"), index, 0o600))
	compare(t, open(t, dir), dir, examples(t, name), 1e-4)

	out := exported(t, dir, export.Options{})
	compare(t, open(t, out), dir, examples(t, name), 1e-4)
	files, err := fs.Glob(os.DirFS(out), "*.safetensors*")
	require.NoError(t, err)
	assert.Equal(t, []string{"model.safetensors"}, files)
}

func TestALongMessageGetsTheMeanOfItsWindowsLogits(t *testing.T) {
	const name = "bert-multi"
	longest := slices.MaxFunc(examples(t, name), func(a, b example) int { return len(a.IDs) - len(b.IDs) })
	first := longest.Text
	second := strings.Repeat(" the", len(longest.IDs)-2) // as many tokens
	predictions := classify(t, open(t, fixture.Path("classifiers", name)), first, first+second, second)

	logit := func(turn int, label string) float64 {
		p := erc.Prediction{Scores: predictions[turn].Independent}.Probabilities()[label]
		return math.Log(p / (1 - p))
	}
	require.Greater(t, math.Abs(logit(0, "joy")-logit(2, "joy")), 0.01)
	for label := range predictions[0].Probabilities() {
		assert.InDelta(t, (logit(0, label)+logit(2, label))/2, logit(1, label), 1e-4, label)
	}
}

// A spy is a backend that records the sequences of its last run.
type spy struct {
	graph.Runner
	segments graph.Segments
}

func (*spy) Name() string { return "spy" }

func (s *spy) Load(ctx context.Context, p *graph.Program, w graph.Weights) (_ graph.Runner, err error) {
	s.Runner, err = cpu.Backend{}.Load(ctx, p, w)
	return s, err
}

func (s *spy) Run(ctx context.Context, entry string, in graph.Inputs) (map[string]graph.Tensor, error) {
	s.segments, _ = in["encoder.segments"].(graph.Segments)
	return s.Runner.Run(ctx, entry, in)
}

func TestTheWorkOnOneMessageIsBounded(t *testing.T) {
	backend := &spy{}
	dir := configured(t, "modernbert-single", map[string]any{"max_position_embeddings": 8192})
	m := open(t, dir, erc.WithBackend(backend))
	classify(t, m, strings.Repeat("The van is late. ", erc.MaxUtteranceBytes/20))
	require.Len(t, backend.segments, 8+1)
	for i := range 8 {
		length := int(backend.segments[i+1] - backend.segments[i])
		assert.LessOrEqual(t, length, 512)
		assert.Greater(t, length, 256)
	}
}

func TestABadConfigIsRefusedByCheckAndByOpen(t *testing.T) {
	type labels = map[string]string
	for _, c := range []struct {
		settings map[string]any
		want     string
	}{
		{map[string]any{"model_type": "deberta-v2"}, "bert, distilbert, modernbert, mpnet, roberta, xlm-roberta"},
		{map[string]any{"architectures": []string{"BertForTokenClassification"}}, "no head for sequence classification"},
		{map[string]any{"architectures": nil, "id2label": nil}, "no head for sequence classification"},
		{map[string]any{"problem_type": "regression"}, "regression head"},
		{map[string]any{"id2label": labels{"0": "LABEL_0"}}, "regression head"},
		{map[string]any{"problem_type": "ranking"}, `problem_type to "ranking"`},
		{map[string]any{"id2label": nil}, "has no id2label"},
		{map[string]any{"id2label": labels{"0": "a", "1": "b", "3": "c"}}, "no label for output 2"},
		{map[string]any{"id2label": labels{"0": "a", "1": " ", "2": "c"}}, "no label for output 1"},
		{map[string]any{"id2label": labels{"0": "a", "1": "b", "2": "a"}}, `both output 0 and output 2 "a"`},
		{map[string]any{"id2label": labels{"a": "0", "b": "1", "c": "2"}}, "config.json is damaged"},
	} {
		dir := configured(t, "bert-single", c.settings)
		require.ErrorContains(t, huggingface.Check(os.DirFS(dir)), c.want)
		_, err := erc.Open(t.Context(), dir)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestLabelsThatDoNotFitTheHeadAreRefused(t *testing.T) {
	dir := configured(t, "bert-single", map[string]any{"id2label": map[string]string{"0": "a", "1": "b"}})
	_, err := erc.Open(t.Context(), dir)
	require.ErrorContains(t, err, "id2label has 2 labels")
	err = export.Folder(t.Context(), dir, filepath.Join(t.TempDir(), "out"), export.Options{})
	assert.ErrorContains(t, err, "id2label has 2 labels")
}

func TestWeightsWithoutAHeadAreRefused(t *testing.T) {
	dir := fixture.Copy(t, "classifiers", "bert-single")
	rewriteWeights(t, dir, func(weight string) string {
		if strings.HasPrefix(weight, "classifier") {
			return ""
		}
		return "model.safetensors"
	})
	for _, dir := range []string{dir, fixture.Path("tiny-bert")} {
		_, err := erc.Open(t.Context(), dir)
		assert.ErrorIs(t, err, huggingface.ErrNoHead)
	}
}

func TestOtherFoldersAreNotTakenForClassifiers(t *testing.T) {
	lostManifest := fixture.Copy(t, "models", "compact-format1")
	require.NoError(t, os.Remove(filepath.Join(lostManifest, "erc.json")))
	unrelated := fixture.Write(t, map[string]string{"config.json": `{"port": 80}`})
	for _, dir := range []string{lostManifest, unrelated, t.TempDir()} {
		_, err := erc.Open(t.Context(), dir)
		assert.ErrorIs(t, err, erc.ErrNotModel)
	}
}
