// Package bertscore scores texts against a fixed corpus, as Zhang et al. (2020) define it
// and the bert-score package computes it by default.
package bertscore

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/words"
)

const (
	entry         = "run"
	batchTokens   = 1024
	specialTokens = 2 // around each text
)

// ReadEncoder reads an encoder's configuration, and cuts it after a layer; 0 keeps them all.
func ReadEncoder(files fs.FS, layer int) (nn.Encoder, error) {
	encoder, err := nn.ReadEncoder(files)
	if err != nil {
		return nn.Encoder{}, err
	}
	if layer == 0 {
		return encoder, nil
	}
	if layer < 1 || layer > encoder.Layers {
		return nn.Encoder{}, fmt.Errorf("the layer is %d, and must be from 1 to %d", layer, encoder.Layers)
	}
	encoder.Layers = layer
	return encoder, nil
}

// encoderProgram builds the program that encodes each token as a unit vector, so that dot products
// are cosines.
func (x *Index) encoderProgram() (*graph.Program, error) {
	s := nn.Root(new(graph.Builder))
	s.Entry(entry, map[string]graph.Value{"vectors": x.model.Encode(s, "encoder").L2Norm(1e-12)})
	return s.Program()
}

// longest returns the most tokens of a text that are encoded, not counting the special ones.
func (x *Index) longest() int {
	if x.model.Type == "modernbert" { // it has 8,192 positions, and attention's cost is quadratic
		return min(x.model.Longest(), 512-specialTokens)
	}
	return x.model.Longest()
}

// encode returns the vectors of the texts' tokens, special ones included, and which rows
// belong to each text.
func (x *Index) encode(ctx context.Context, texts []string) (graph.Tensor, graph.Segments, error) {
	ids := make([][]int32, len(texts))
	segments := graph.Segments{0}
	for i, text := range texts {
		if err := ctx.Err(); err != nil {
			return graph.Tensor{}, nil, err
		}
		ids[i] = words.First(x.model.Tokenizer.Words, text, x.longest())
		segments = segments.Append(len(ids[i]) + specialTokens)
	}

	vectors := make([]float32, 0, rows(segments)*x.model.Width)
	for start := 0; start < len(texts); {
		end := start + 1
		for end < len(texts) && segments[end]-segments[start] < batchTokens {
			end++
		}
		in := graph.Inputs{}
		x.model.Feed(in, "encoder", ids[start:end])
		out, err := x.encoder.Run(ctx, entry, in)
		if err != nil {
			return graph.Tensor{}, nil, err
		}
		vectors = append(vectors, out["vectors"].Data...)
		start = end
	}
	return graph.Matrix(vectors, x.model.Width), segments, nil
}

// rows returns how many rows the segments have in all.
func rows(s graph.Segments) int { return int(s[s.Count()]) }
