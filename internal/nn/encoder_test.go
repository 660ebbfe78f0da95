package nn_test

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tensorfile"
)

// An example is a text with what transformers gives for it, from oracle/encoders.py.
type example struct {
	Text   string
	IDs    []int32 // with the two special tokens
	Logits []float32
}

func openTensors(t *testing.T, dir, file string) graph.Weights {
	t.Helper()
	set, err := tensorfile.Open(os.DirFS(dir), file)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, set.Close()) })
	return set
}

func open(t *testing.T, dir string) (nn.Encoder, graph.Weights) {
	t.Helper()
	e, err := nn.ReadEncoder(os.DirFS(dir))
	require.NoError(t, err)
	return e, e.Weights(openTensors(t, dir, "model.safetensors"))
}

// feed puts all the examples in one batch.
func feed(t *testing.T, e nn.Encoder, examples []example) graph.Inputs {
	t.Helper()
	var sequences [][]int32
	var framed graph.Indices
	for _, x := range examples {
		sequences = append(sequences, x.IDs[1:len(x.IDs)-1])
		framed = append(framed, x.IDs...)
	}
	in := graph.Inputs{}
	e.Feed(in, "text", sequences)
	require.Equal(t, framed, in["text.ids"])
	return in
}

// A tolerance bounds the difference in each row of a result.
type tolerance struct {
	difference float64
	outliers   int // rows that may differ by up to ten times as much
}

var (
	tiny      = tolerance{difference: 5e-5}
	published = tolerance{difference: 1e-3}
)

// agreesOnEveryBackend runs a program whose one output is y.
func agreesOnEveryBackend(t *testing.T, y graph.Value, s nn.Scope, w graph.Weights, in graph.Inputs, want []float32, allowed tolerance) {
	t.Helper()
	s.Entry("run", map[string]graph.Value{"y": y})
	p, err := s.Program()
	require.NoError(t, err)
	for _, b := range backends.All {
		r, err := b.Load(t.Context(), p, w)
		require.NoError(t, err, b.Name())
		out, err := r.Run(t.Context(), "run", in)
		require.NoError(t, err, b.Name())
		require.NoError(t, r.Close())

		require.Len(t, out["y"].Data, len(want))
		differences := make([]float64, len(want)/y.Cols()) // the largest in each row
		for i, v := range out["y"].Data {
			row := i / y.Cols()
			differences[row] = max(differences[row], math.Abs(float64(v-want[i])))
		}
		slices.Sort(differences)
		largest := slices.Max(differences)
		largestOfTheRest := differences[len(differences)-1-allowed.outliers]
		t.Logf("%s: the largest difference is %.1e, or %.1e without outliers", b.Name(), largest, largestOfTheRest)
		assert.LessOrEqual(t, largest, 10*allowed.difference, b.Name())
		assert.LessOrEqual(t, largestOfTheRest, allowed.difference, b.Name())
	}
}

func compareStates(t *testing.T, dir, vectors string, allowed tolerance) {
	t.Helper()
	e, weights := open(t, dir)
	want, err := openTensors(t, filepath.Dir(vectors), filepath.Base(vectors)+".safetensors").Tensor("states")
	require.NoError(t, err)
	in := feed(t, e, fixture.JSON[[]example](t, vectors+".json"))
	s := nn.Root(new(graph.Builder))
	agreesOnEveryBackend(t, e.Encode(s, "text"), s, weights, in, want.Data, allowed)
}

func compareLogits(t *testing.T, dir, vectors string, allowed tolerance) {
	t.Helper()
	e, weights := open(t, dir)
	examples := fixture.JSON[[]example](t, vectors)
	var want []float32
	for _, x := range examples {
		want = append(want, x.Logits...)
	}
	s := nn.Root(new(graph.Builder))
	agreesOnEveryBackend(t, e.Classify(s, "text", len(examples[0].Logits)), s, weights, feed(t, e, examples), want, allowed)
}

func TestHiddenStatesEqualTransformers(t *testing.T) {
	for _, kind := range nn.Architectures() {
		t.Run(kind, func(t *testing.T) {
			compareStates(t, fixture.Path("tiny-"+kind), fixture.Path("vectors", "states-"+kind), tiny)
		})
	}
}

func TestLogitsEqualTransformers(t *testing.T) {
	for _, kind := range nn.Architectures() {
		for _, name := range []string{kind + "-single", kind + "-multi"} {
			t.Run(name, func(t *testing.T) {
				compareLogits(t, fixture.Path("classifiers", name), fixture.Path("vectors", "logits-"+name+".json"), tiny)
			})
		}
	}
}

func TestRealHiddenStatesEqualTransformers(t *testing.T) {
	// ModernBERT magnifies float32's rounding at one of the 432 tokens. There, transformers'
	// own "eager" and "sdpa" attention differ by 2.5e-3.
	modernBERT := tolerance{difference: 1e-3, outliers: 1}
	for name, allowed := range map[string]tolerance{
		"xlm-roberta": published, "multilingual-minilm": published, "mpnet": published, "modernbert": modernBERT,
	} {
		t.Run(name, func(t *testing.T) {
			compareStates(t, fixture.Oracle(t, name), fixture.Oracle(t, "states-"+name), allowed)
		})
	}
}

func TestRealLogitsEqualTransformers(t *testing.T) {
	compareLogits(t, fixture.Oracle(t, "sst-2"), fixture.Oracle(t, "logits-sst-2.json"), published)
}

func TestEveryWeightOfEveryArchitectureLearns(t *testing.T) {
	backend, ok := backends.All[len(backends.All)-1].(graph.TrainingBackend)
	if !ok {
		t.Skip("needs the tag libtorch")
	}
	for _, kind := range nn.Architectures() {
		t.Run(kind, func(t *testing.T) {
			e, weights := open(t, fixture.Path("classifiers", kind+"-multi"))
			in := feed(t, e, fixture.JSON[[]example](t, fixture.Path("vectors", "logits-"+kind+"-multi.json"))[:4])
			in["labels"] = graph.Indices{0, 1, 2, 3}
			in["weights"] = graph.Matrix([]float32{1, 1, 1, 1}, 1)
			s := nn.Root(new(graph.Builder))
			loss := e.Classify(s, "text", 5).CrossEntropy(s.Indices("labels"), s.Floats("weights", 1))
			s.Entry("train", map[string]graph.Value{graph.Loss: loss})
			p, err := s.Program()
			require.NoError(t, err)
			trainer, err := backend.Train(t.Context(), p, weights)
			require.NoError(t, err)
			defer trainer.Close()

			group := graph.Group{Rate: 0.01}
			for _, param := range p.Params {
				group.Params = append(group.Params, param.Name)
			}
			for step := 1; step <= 40; step++ {
				require.NoError(t, trainer.Accumulate(t.Context(), "train", in, uint64(step)))
				require.NoError(t, trainer.Step(t.Context(), graph.AdamW{Step: step, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, Groups: []graph.Group{group}}))
			}
			out, err := trainer.Run(t.Context(), "train", in)
			require.NoError(t, err)
			assert.Less(t, out[graph.Loss].Data[0], float32(0.5), "guessing would lose 6.4")
			for _, name := range group.Params {
				moment, err := trainer.Read(t.Context(), graph.SecondMoment, name)
				require.NoError(t, err)
				if !strings.HasSuffix(name, ".bias") { // a key's bias cancels in the softmax
					assert.Positive(t, slices.Max(moment.Data), "%s had no gradient", name)
				}
			}
		})
	}
}

// configWith returns a folder that has only a tiny encoder's config.json, with some keys replaced.
func configWith(t *testing.T, kind, changes string) fstest.MapFS {
	t.Helper()
	config := fixture.JSON[map[string]any](t, fixture.Path("tiny-"+kind, "config.json"))
	var changed map[string]any
	require.NoError(t, json.Unmarshal([]byte(changes), &changed))
	maps.Copy(config, changed)
	data, err := json.Marshal(config)
	require.NoError(t, err)
	return fstest.MapFS{"config.json": {Data: data}}
}

func TestTheConfigAloneIsEnoughToRefuse(t *testing.T) {
	for _, kind := range nn.Architectures() {
		require.NoError(t, nn.CheckEncoder(configWith(t, kind, `{"pruned_heads": {}, "rope_scaling": null}`)))
	}
	for _, c := range []struct{ kind, changes, want string }{
		{"bert", `{"model_type": "deberta-v2", "hidden_size": [1]}`, `"deberta-v2": use an encoder of one of the types bert, distilbert, modernbert, mpnet, roberta, xlm-roberta`},
		{"bert", `{"hidden_act": "gelu_new"}`, `hidden_act to "gelu_new"`},
		{"bert", `{"position_embedding_type": "relative_key"}`, "position_embedding_type"},
		{"bert", `{"pruned_heads": {"0": [1]}}`, "pruned_heads"},
		{"bert", `{"num_attention_heads": 0}`, "damaged"},
		{"roberta", `{"is_decoder": true}`, "is_decoder"},
		{"roberta", `{"quantization_config": {"load_in_8bit": true}}`, "quantization_config"},
		{"xlm-roberta", `{"auto_map": {"AutoModel": "own.Model"}}`, "auto_map"},
		{"distilbert", `{"activation": "relu"}`, `activation to "relu"`},
		{"mpnet", `{"relative_attention_num_buckets": 8}`, "relative_attention_num_buckets"},
		{"modernbert", `{"hidden_activation": "silu"}`, "hidden_activation"},
		{"modernbert", `{"classifier_activation": "silu"}`, "classifier_activation"},
		{"modernbert", `{"classifier_pooling": "max"}`, "classifier_pooling"},
		{"modernbert", `{"rope_scaling": {"type": "linear", "factor": 2}}`, "rope_scaling"},
		{"modernbert", `{"rope_parameters": {"full_attention": {"rope_type": "yarn"}}}`, `rope_type to "yarn"`},
		{"modernbert", `{"layer_types": ["full_attention", "a", "b", "c"]}`, "layer_types"},
		{"modernbert", `{"layer_types": ["full_attention"]}`, "damaged"},
		{"modernbert", `{"layer_types": null, "num_hidden_layers": 1000000000000}`, "damaged"},
		{"modernbert", `{"global_attn_every_n_layers": 0}`, "damaged"},
	} {
		assert.ErrorContains(t, nn.CheckEncoder(configWith(t, c.kind, c.changes)), c.want)
	}
}

func TestAModelFolderOpensWhateverItsBaseAskedFor(t *testing.T) {
	files := configWith(t, "roberta", `{"is_decoder": true}`)
	files["erc.json"] = &fstest.MapFile{}
	assert.NoError(t, nn.CheckEncoder(files))
}
