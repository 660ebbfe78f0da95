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
	erc.Register(erc.Kind{Name: kind, Open: load, Describe: describe})
}

func describe(_ context.Context, files fs.FS, info erc.Info) (erc.Contents, error) {
	n, _, err := readFolder(files, info)
	if err != nil {
		return erc.Contents{}, err
	}
	return erc.Contents{Networks: []erc.Network{n.part()}}, nil
}

func readFolder(files fs.FS, info erc.Info) (n network, r train.Record, err error) {
	if r, err = train.ReadRecord(files, info, kind, &n.Settings); err == nil {
		n, err = newNetwork(files, n.Settings, len(info.Labels))
	}
	return n, r, err
}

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
	p := predictor{n, runner, info.Labels, record.Final().Temperature, o.Evidence}
	return turns.NewModel(turns.Network[turn]{
		Reader: n.reader(), Labels: info.Labels, Window: n.History,
		Predict: p.predict, Cost: tokens, Budget: parts.BatchTokens(runner, batchTokens), Close: runner.Close,
	}), nil
}

// run classifies a batch, and leaves each turn its memory.
func (n network) run(ctx context.Context, r graph.Runner, batch []*target) (map[string]graph.Tensor, error) {
	out, err := r.Run(ctx, classifyEntry, n.inputs(batch))
	for i := 0; err == nil && n.History > 0 && i < len(batch); i++ {
		batch[i].Turn.memory = slices.Clone(out["memories"].Row(i))
	}
	return out, err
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
	weights := out["history.weights"].Data
	for i, t := range batch {
		if t.Prediction, err = calibrate.Predict(p.labels, out["logits"].Row(i), p.temperature); err != nil {
			return fmt.Errorf("compact: %w", err)
		}
		for j := 0; p.evidence && j < len(t.Earlier); j++ {
			e := erc.Evidence{Kind: erc.EarlierTurn, Speaker: t.Earlier[j].speaker, Text: t.Earlier[j].text, Weight: float64(weights[j])}
			t.Prediction.Evidence = append(t.Prediction.Evidence, e)
		}
		weights = weights[len(t.Earlier):]
	}
	return nil
}
