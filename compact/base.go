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
	network    network
	old, fresh []string // the labels of a compact model that it holds, and of the new one
}

func openBase(ctx context.Context, files fs.FS, s Settings, labels []string) (b base, err error) {
	if files == nil {
		return b, errors.New("none was given")
	}
	b.fresh = labels
	if folder.IsModel(files) {
		stored, err := erc.ReadFolder(ctx, files)
		if err == nil {
			_, _, err = readFolder(files, stored.Info)
		}
		if err != nil {
			return b, err
		}
		b.old = stored.Info.Labels
	}
	if b.network, err = newNetwork(files, s, len(labels)); err == nil {
		b.Base, err = checkpoint.Open(ctx, files)
	}
	return b, err
}

// weights returns the base's. In a compact model's last layer, a label keeps its row and
// a new label starts at random.
func (b base) weights(p *graph.Program) graph.Weights {
	stored, random := b.network.bert.Weights(b.Set), graph.WithNew(p, graph.WeightMap{}, b.network.Seed)
	return graph.WeightsFunc(func(name string) (graph.Tensor, error) {
		old, err := stored.Tensor(name)
		if err != nil || !strings.HasPrefix(name, own+".head.out.") {
			return old, err
		}
		rows, err := random.Tensor(name)
		width, values := len(rows.Data)/len(b.fresh), old.Widen().Data
		for row, label := range b.fresh {
			if i := slices.Index(b.old, label); i >= 0 && len(values) == len(b.old)*width {
				copy(rows.Data[row*width:], values[i*width:][:width])
			}
		}
		return rows, err
	})
}
