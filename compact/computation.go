package compact

import (
	"errors"
	"fmt"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/normalise"
)

const computationVersion = 1

// A computation is what a model computes beyond its weights and settings. Its folder
// records it, so that new models can differ while saved ones give the same answers.
type computation struct {
	Normalisation normalise.Version `json:"normalisation"`
	WindowTokens  int               `json:"window_tokens"` // read together, beside the two special tokens
	Windows       int               `json:"windows"`       // the most that are read of one utterance
	MemoryWidth   int               `json:"memory_width"`  // the most numbers that later turns remember of one
	Distances     int               `json:"distances"`     // how many distances back are told apart
	Head          string            `json:"head"`
}

// denseHead is a dense layer, GELU, and a layer with an output for each label.
const denseHead = "dense-gelu"

// format1 is what a folder that records no computation means.
var format1 = computation{
	Normalisation: normalise.Spelling,
	WindowTokens:  126,
	Windows:       32,
	MemoryWidth:   128,
	Distances:     8,
	Head:          denseHead,
}

// latest is the computation of a model that is trained from a plain encoder.
func latest() computation {
	c := format1
	c.Normalisation = normalise.Latest
	return c
}

// readComputation returns the computation that a folder records, with format1's value for anything
// that it leaves out. It fails if that is damaged, or too new for this package.
func readComputation(info erc.Info) (computation, error) {
	c := format1
	if err := info.Computation.Decode(&c); err != nil {
		return c, err
	}
	if c.Normalisation > normalise.Latest || c.Head != denseHead {
		return c, fmt.Errorf("the model has normalisation %d and the head %q: %w", c.Normalisation, c.Head, erc.ErrTooNew)
	}
	if min(int(c.Normalisation), c.WindowTokens, c.Windows, c.MemoryWidth, c.Distances) < 1 {
		return c, errors.New("the computation in erc.json is damaged")
	}
	return c, nil
}
