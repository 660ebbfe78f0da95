package compact

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/calibrate"
	"github.com/erc/erc/internal/parts"
	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/internal/turns"
)

const (
	kind        = "compact"
	weightsFile = "model.safetensors"
	batchTokens = 512
)

// Model is the handle that [Open] returns. Concurrent calls on it share batches.
type Model = erc.Model

// Open is [erc.Open] for a folder that must hold a compact model.
func Open(ctx context.Context, dir string, options ...erc.Option) (*erc.Model, error) {
	return erc.OpenKind(ctx, kind, dir, options...)
}

func init() {
	erc.Register(erc.Kind{Name: kind, Version: computationVersion, Open: load, Describe: describe})
}

func describe(_ context.Context, files fs.FS, info erc.Info) (erc.Contents, error) {
	n, _, err := readFolder(files, info)
	if err != nil {
		return erc.Contents{}, err
	}
	return erc.Contents{Networks: []erc.Network{n.part()}}, nil
}

func readFolder(files fs.FS, info erc.Info) (network, train.Record, error) {
	var settings Settings
	record, err := train.ReadRecord(files, info, kind, &settings)
	if err != nil {
		return network{}, record, err
	}
	c, err := readComputation(info)
	if err != nil {
		return network{}, record, err
	}
	n, err := newNetwork(files, settings, c, len(info.Labels))
	return n, record, err
}

// part describes the network for inference: its file of weights, and how to build its program.
func (n network) part() erc.Network {
	return erc.Network{File: weightsFile, Build: func() (*graph.Program, error) { return n.program(false) }}
}

func load(ctx context.Context, files fs.FS, info erc.Info, o erc.Options) (erc.Classifier, error) {
	n, record, err := readFolder(files, info)
	if err != nil {
		return nil, err
	}
	runner, err := parts.Load(ctx, n.part(), o.Backend, files)
	if err != nil {
		return nil, err
	}
	p := predictor{
		network:     n,
		runner:      runner,
		labels:      info.Labels,
		temperature: record.Final().Temperature,
		evidence:    o.Evidence,
	}
	return turns.NewModel(turns.Network[turn]{
		Reader:  n.reader(),
		Labels:  info.Labels,
		Window:  n.History,
		Predict: p.predict,
		Cost:    tokens,
		Budget:  parts.BatchTokens(runner, batchTokens),
		Close:   runner.Close,
	}), nil
}

// run returns the network's outputs for a batch, and stores each turn's memory in it for later
// turns to read.
func (n network) run(ctx context.Context, r graph.Runner, batch []*target) (map[string]graph.Tensor, error) {
	out, err := r.Run(ctx, classifyEntry, n.inputs(batch))
	if err != nil {
		return nil, err
	}
	if n.History > 0 {
		for i, t := range batch {
			t.Turn.memory = slices.Clone(out["memories"].Row(i))
		}
	}
	return out, nil
}

type predictor struct {
	network     network
	runner      graph.Runner
	labels      []string
	temperature float64
	evidence    bool
}

func (p predictor) predict(ctx context.Context, batch []*target) error {
	out, err := p.network.run(ctx, p.runner, batch)
	if err != nil {
		return err
	}
	weights := out["history.weights"].Data // of each target's earlier turns, in order
	for i, t := range batch {
		t.Prediction, err = calibrate.Predict(p.labels, out["logits"].Row(i), p.temperature)
		if err != nil {
			return fmt.Errorf("compact: %w", err)
		}
		if p.evidence {
			t.Prediction.Evidence = evidence(t.Earlier, weights)
		}
		weights = weights[len(t.Earlier):]
	}
	return nil
}

func evidence(earlier []*turn, weights []float32) []erc.Evidence {
	var all []erc.Evidence
	for i, t := range earlier {
		all = append(all, erc.Evidence{Kind: erc.EarlierTurn, Speaker: t.speaker, Text: t.text, Weight: float64(weights[i])})
	}
	return all
}
