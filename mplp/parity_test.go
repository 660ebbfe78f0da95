//go:build libtorch

package mplp

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
	"github.com/erc/erc/dataset"
	"github.com/erc/erc/internal/fixture"
	"github.com/erc/erc/internal/fixture/backends"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/train"
)

// The expected values are PyTorch's, from oracle/tiny.py.

func readCorpus(t testing.TB, path string) []erc.Conversation {
	t.Helper()
	conversations, err := dataset.Read(path, dataset.Options{})
	require.NoError(t, err)
	return conversations
}

// tinyJob trains the tiny BART in well under a second.
func tinyJob(t testing.TB) Job {
	t.Helper()
	conversations := readCorpus(t, fixture.Path("parity", "conversations.jsonl"))
	s := Defaults()
	s.MaxTokens, s.Rate, s.PromptRate, s.Epochs1 = 64, 1e-2, 2e-2, 2
	return Job{
		Settings: s, Train: conversations, Dev: conversations[1:], Base: fixture.Path("tiny-bart"),
		Backend: backends.Torch(torch.Float32), Out: filepath.Join(t.TempDir(), "model"),
	}
}

// A parity is a run that is ready for either stage, at the oracle's starting weights.
type parity struct {
	*trainer
	t        *testing.T
	expected *tensorfile.Set
	weights  graph.Weights
}

func newParity(t *testing.T, ablations ...Ablation) parity {
	t.Helper()
	j := tinyJob(t)
	j.Settings = j.Settings.Ablate(ablations...)
	j.Settings.HeadDropout, j.Settings.HistoryDropout, j.Settings.Clip = 0, 0, 0.5
	files := os.DirFS(fixture.Path("parity"))
	require.NoError(t, folder.ReadJSON(files, "glosses.json", &j.Settings.Glosses))
	expected, err := tensorfile.Open(files, "expected.safetensors")
	require.NoError(t, err)
	p := parity{trainer: &trainer{Job: j}, t: t, expected: expected}
	t.Cleanup(func() { assert.NoError(t, p.close()); assert.NoError(t, expected.Close()) })

	require.NoError(t, p.prepare(t.Context()))
	bart := &p.layout.bart
	bart.Dropout, bart.AttentionDropout, bart.ActivationDropout = 0, 0, 0
	p.weights = graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		if strings.HasPrefix(name, "model.") {
			return p.base.weights().Tensor(name)
		}
		return expected.Tensor("new/" + name)
	})
	require.NoError(t, p.setFeatures(t.Context(), p.weights))
	require.NoError(t, p.setHits(t.Context()))
	return p
}

func (p parity) want(name string) []float32 {
	tensor, err := p.expected.Tensor(name)
	require.NoError(p.t, err)
	return tensor.Data
}

func (p parity) start(stage string) (*graph.Program, graph.Trainer, func([]*example) graph.Inputs) {
	build, inputs := p.layout.stage1, p.layout.stage1Inputs
	if stage != "stage1" {
		p.setGlosses()
		build, inputs = p.layout.stage2, p.layout.stage2Inputs
	}
	program, err := build(true)
	require.NoError(p.t, err)
	learner, err := p.Backend.Train(p.t.Context(), program, p.weights)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { assert.NoError(p.t, learner.Close()) })
	return program, learner, func(batch []*example) graph.Inputs { return withLossWeights(inputs(batch), batch, batch) }
}

// worst returns the largest error of any parameter, as a share of its expected norm.
func (p parity) worst(program *graph.Program, prefix string, got func(name string) []float32) (worst float64, at string) {
	compared := 0
	for _, param := range program.Params {
		// A key's bias adds the same to every score of a query, so its gradient is only rounding.
		if compared++; strings.HasSuffix(param.Name, "k_proj.bias") {
			continue
		}
		var gap, norm float64
		values := got(param.Name)
		for i, want := range p.want(prefix + param.Name) {
			gap, norm = math.Hypot(gap, float64(values[i]-want)), math.Hypot(norm, float64(want))
		}
		if share := gap / norm; !(share <= worst) {
			worst, at = share, param.Name
		}
	}
	for _, name := range p.expected.Names() {
		if strings.HasPrefix(name, prefix) {
			compared--
		}
	}
	require.Zero(p.t, compared, "PyTorch trains other parameters")
	return worst, at
}

func (p parity) read(learner graph.Trainer, slot graph.Slot, name string) []float32 {
	tensor, err := learner.Read(p.t.Context(), slot, name)
	require.NoError(p.t, err)
	return tensor.Data
}

func TestFeaturesMatchPyTorch(t *testing.T) {
	p := newParity(t)
	assert.InDeltaSlice(t, p.want("features"), p.experience.features.Data, 1e-4)
}

func TestLogitsLossesAndGradientsMatchPyTorch(t *testing.T) {
	cases := map[string][]Ablation{"stage1": nil, "stage2": nil}
	for _, a := range Ablations()[1:] {
		cases[string(a)] = []Ablation{a}
	}
	for name, ablations := range cases {
		t.Run(name, func(t *testing.T) {
			p := newParity(t, ablations...)
			program, learner, inputs := p.start(name)
			batch := inputs(labelled(p.train))
			out, err := learner.Run(t.Context(), classifyEntry, batch)
			require.NoError(t, err)
			assert.InDeltaSlice(t, p.want(name+"/logits"), out["logits"].Data, 1e-4)

			require.NoError(t, learner.Accumulate(t.Context(), train.Entry, batch, 1))
			losses, err := learner.Losses(t.Context())
			require.NoError(t, err)
			require.Contains(t, losses, graph.Loss)
			for loss, value := range losses {
				assert.InDelta(t, p.want(name + "/" + loss)[0], value, 1e-4, loss)
			}
			if ablations == nil {
				worst, at := p.worst(program, name+"/gradient/", func(name string) []float32 { return p.read(learner, graph.Gradient, name) })
				t.Logf("worst gradient: %.1e at %s", worst, at)
				assert.Less(t, worst, 1e-3, at)
			}
		})
	}
}

func TestFiveStepsMatchPyTorch(t *testing.T) {
	fiveSteps := func(t *testing.T, stage string, change func(*train.Optimiser)) float64 {
		t.Helper()
		p := newParity(t)
		program, learner, inputs := p.start(stage)
		optimiser := p.layout.optimiser(0.2)
		change(&optimiser)
		for step := range 5 {
			var batch []*example
			for all, i := labelled(p.train), step; i < len(all); i += 3 {
				batch = append(batch, all[i])
			}
			require.NoError(t, learner.Accumulate(t.Context(), train.Entry, inputs(batch), 1))
			require.NoError(t, learner.Step(t.Context(), optimiser.Update(program, step, 5)))
		}
		worst, at := p.worst(program, stage+"/change/", func(name string) []float32 {
			before, err := p.weights.Tensor(name)
			require.NoError(t, err)
			after := p.read(learner, graph.Weight, name)
			for i := range after {
				after[i] -= before.Data[i]
			}
			return after
		})
		t.Logf("worst change: %.1e at %s", worst, at)
		return worst
	}
	for _, stage := range []string{"stage1", "stage2"} {
		t.Run(stage, func(t *testing.T) {
			assert.Less(t, fiveSteps(t, stage, func(*train.Optimiser) {}), 1e-3)
			assert.Greater(t, fiveSteps(t, stage, func(o *train.Optimiser) { o.Decay = 0 }), 1e-3, "the test must notice weight decay")
			assert.Greater(t, fiveSteps(t, stage, func(o *train.Optimiser) { o.Clip = 0 }), 1e-3, "the test must notice clipping")
		})
	}
}

func TestBF16StaysNearPyTorch(t *testing.T) {
	for _, stage := range []string{"stage1", "stage2"} {
		p := newParity(t)
		p.Backend = backends.Torch(torch.BF16)
		program, learner, inputs := p.start(stage)
		batch := inputs(labelled(p.train))
		runner, err := p.Backend.Load(t.Context(), program, p.weights)
		require.NoError(t, err)
		out, err := runner.Run(t.Context(), classifyEntry, batch)
		require.NoError(t, errors.Join(err, runner.Close()))
		assert.InDeltaSlice(t, p.want(stage+"/logits"), out["logits"].Data, 2e-2)

		require.NoError(t, learner.Accumulate(t.Context(), train.Entry, batch, 1))
		worst, at := p.worst(program, stage+"/gradient/", func(name string) []float32 { return p.read(learner, graph.Gradient, name) })
		t.Logf("worst gradient: %.1e at %s", worst, at)
		assert.Less(t, worst, 0.1, at)
		assert.Greater(t, worst, 1e-4, "bf16 rounds")
	}
}
