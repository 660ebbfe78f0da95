// Package parts loads and closes the networks of a model.
package parts

import (
	"context"
	"errors"
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
)

// Load puts a network on b, or on the default backend if b is nil.
func Load(ctx context.Context, n erc.Network, b erc.Backend, files fs.FS) (graph.Runner, error) {
	program, err := n.Build()
	if err != nil {
		return nil, err
	}
	weights, err := OpenWeights(files, n)
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	return OrDefault(b).Load(ctx, program, weights.Weights)
}

// OrDefault returns b, or the default backend if b is nil.
func OrDefault(b erc.Backend) erc.Backend {
	if b == nil {
		return cpu.Backend{}
	}
	return b
}

// BatchTokens returns the size of batch that a runner asks for, or else the usual one.
func BatchTokens(r graph.Runner, usual int) int {
	if sizer, ok := r.(graph.BatchSizer); ok && sizer.BatchTokens() > 0 {
		return sizer.BatchTokens()
	}
	return usual
}

// Close closes the runners that are not nil.
func Close(runners ...graph.Runner) error {
	var errs []error
	for _, r := range runners {
		if r != nil {
			errs = append(errs, r.Close())
		}
	}
	return errors.Join(errs...)
}
