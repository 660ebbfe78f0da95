// Package parts describes the networks in a model folder, so that one definition serves
// both opening and exporting it.
package parts

import (
	"context"
	"errors"
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/cpu"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
)

// A Network is a program and the safetensors file that has its weights.
type Network struct {
	File  string
	Build func() (*graph.Program, error)
}

// Load runs the network on b, or on the default backend if b is nil.
func (n Network) Load(ctx context.Context, b erc.Backend, files fs.FS) (graph.Runner, error) {
	program, err := n.Build()
	if err != nil {
		return nil, err
	}
	weights, err := tensorfile.Open(files, n.File)
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	return OrDefault(b).Load(ctx, program, weights)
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
func Close(runners ...graph.Runner) (err error) {
	for _, r := range runners {
		if r != nil {
			err = errors.Join(err, r.Close())
		}
	}
	return err
}

// A Folder is what export must know of a model.
type Folder struct {
	Networks []Network // the model's own, and its retriever's
	Text     []string  // files that hold training text
	// Instead is the files that a copy without the text needs in their place.
	Instead map[string]folder.Content
}

// Kinds has a describer for each kind of model that has networks. A model's package
// adds its own when it is imported.
var Kinds = map[string]func(context.Context, fs.FS, erc.Info) (Folder, error){}
