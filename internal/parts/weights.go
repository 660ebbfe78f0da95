package parts

import (
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/tensorfile"
)

// Weights are a network's, under the names that its program has for them.
type Weights struct {
	graph.Weights
	Stored *tensorfile.Set
}

// OpenWeights opens the files that have a network's weights.
func OpenWeights(files fs.FS, n erc.Network) (Weights, error) {
	names := n.Checkpoint
	if len(names) == 0 {
		names = []string{n.File}
	}
	stored, err := tensorfile.Open(files, names...)
	if err != nil {
		return Weights{}, err
	}
	if n.Adapt == nil {
		return Weights{Weights: stored, Stored: stored}, nil
	}
	return Weights{Weights: n.Adapt(stored), Stored: stored}, nil
}

// Close closes the files.
func (w Weights) Close() error { return w.Stored.Close() }
