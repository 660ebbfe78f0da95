// Package bertscore scores texts against a fixed corpus, as Zhang et al. (2020) define it
// and the bert-score package computes it by default.
package bertscore

import (
	"context"
	"io/fs"
	"slices"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/train"
)

const (
	entry       = "run"
	batchTokens = 1024
)

// ReadEncoder reads an encoder's configuration, and cuts it after a layer; 0 keeps them all.
func ReadEncoder(files fs.FS, layer int) (nn.Encoder, error) {
	bert, err := nn.ReadEncoder(files)
	if err != nil || layer == 0 {
		return bert, err
	}
	err, bert.Layers = train.Within("the layer", layer, 1, bert.Layers), layer
	return bert, err
}

// encoderProgram gives each token a vector of length 1.
func encoderProgram(bert nn.Encoder) (*graph.Program, error) {
	s := nn.Root(new(graph.Builder))
	s.Entry(entry, map[string]graph.Value{"vectors": bert.Encode(s, "encoder").L2Norm(1e-12)})
	return s.Program()
}

// encode returns the vectors of the texts' tokens, with each text's two special ones. A
// text is cut to the encoder's positions.
func (x *Index) encode(ctx context.Context, texts []string) (graph.Tensor, graph.Segments, error) {
	segments, all := graph.Segments{0}, make([][]int32, len(texts))
	for i, text := range texts {
		ids := x.bert.Tokenizer.Words(text)
		all[i] = slices.Clone(ids[:min(len(ids), x.bert.Longest())])
		segments = segments.Append(len(all[i]) + 2)
	}
	vectors, start := make([]float32, 0, int(segments[len(texts)])*x.bert.Width), 0
	for end := 1; end <= len(texts); end++ {
		if segments[end]-segments[start] < batchTokens && end < len(texts) {
			continue
		}
		in := graph.Inputs{}
		x.bert.Feed(in, "encoder", all[start:end])
		out, err := x.encoder.Run(ctx, entry, in)
		if err != nil {
			return graph.Tensor{}, nil, err
		}
		vectors, start = append(vectors, out["vectors"].Data...), end
	}
	return graph.Matrix(vectors, x.bert.Width), segments, nil
}
