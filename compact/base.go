package compact

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/checkpoint"
	"github.com/erc/erc/internal/folder"
)

// A base is the folder that training starts from.
type base struct {
	*checkpoint.Base
	network   network
	oldLabels []string // if the folder holds a compact model
	newLabels []string
}

// openBase opens the folder that training starts from, which holds an encoder or a compact model. A
// compact model's computation is kept, and its labels are noted so that their weights can be.
func openBase(ctx context.Context, files fs.FS, s Settings, labels []string) (base, error) {
	if files == nil {
		return base{}, errors.New("none was given")
	}
	b := base{newLabels: labels}
	c := latest()
	if folder.IsModel(files) {
		stored, err := erc.ReadFolder(ctx, files)
		if err != nil {
			return base{}, err
		}
		old, _, err := readFolder(files, stored.Info)
		if err != nil {
			return base{}, err
		}
		b.oldLabels = stored.Info.Labels
		c = old.computation // which its weights have learnt to expect
	}
	var err error
	b.network, err = newNetwork(files, s, c, len(labels))
	if err != nil {
		return base{}, err
	}
	b.Base, err = checkpoint.Open(ctx, files)
	return b, err
}

// weights returns the weights that training starts from. If the base is a compact model, its last
// layer is rebuilt for the new labels: one that it knew keeps its row, and others start at random.
func (b base) weights(p *graph.Program) graph.Weights {
	stored := b.network.encoder.Weights(b.Set)
	random := graph.WithNew(p, graph.WeightMap{}, b.network.Seed)
	return graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		old, err := stored.Tensor(name)
		if err != nil || !strings.HasPrefix(name, ownScope+".head.out.") {
			return old, err
		}
		layer, err := random.Tensor(name)
		if err != nil {
			return graph.Tensor{}, err
		}
		b.copyKnownLabels(layer.Data, old.Widen().Data)
		return layer, nil
	})
}

// copyKnownLabels copies the row of each label that the old and the new layer share.
func (b base) copyKnownLabels(layer, old []float32) {
	width := len(layer) / len(b.newLabels)
	if len(old) != len(b.oldLabels)*width {
		return
	}
	for row, label := range b.newLabels {
		if oldRow := slices.Index(b.oldLabels, label); oldRow >= 0 {
			copy(layer[row*width:], old[oldRow*width:(oldRow+1)*width])
		}
	}
}
