// Package bertscore scores texts against a fixed corpus, as Zhang et al. (2020) define it
// and the bert-score package computes it by default.
package bertscore

import (
	"context"
	"io/fs"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/train"
)

const (
	entry       = "run"
	batchTokens = 1024
)

// ReadEncoder reads an encoder's configuration, and cuts it after a layer; 0 keeps them all.
func ReadEncoder(files fs.FS, layer int) (nn.BERT, error) {
	bert, err := nn.ReadBERT(files)
	if err != nil || layer == 0 {
		return bert, err
	}
	err, bert.Layers = train.Within("the layer", layer, 1, bert.Layers), layer
	return bert, err
}

// encoderProgram gives each token a vector of length 1.
func encoderProgram(bert nn.BERT) (*graph.Program, error) {
	s := nn.Root(new(graph.Builder))
	s.Entry(entry, map[string]graph.Value{"vectors": bert.Encode(s, "encoder").L2Norm(1e-12)})
	return s.Program()
}

// encode returns the vectors of the texts' tokens, with each text's two special ones. A
// text is cut to the encoder's positions.
func (x *Index) encode(ctx context.Context, texts []string) (graph.Tensor, graph.Segments, error) {
	var vectors []float32
	segments, batch, tokens := graph.Segments{0}, [][]int32(nil), 0
	for i, text := range texts {
		ids := x.bert.Tokenizer.Words(text)
		ids = ids[:min(len(ids), x.bert.Longest())]
		segments, batch, tokens = segments.Append(len(ids)+2), append(batch, ids), tokens+len(ids)+2
		if tokens < batchTokens && i < len(texts)-1 {
			continue
		}
		in := graph.Inputs{}
		x.bert.Feed(in, "encoder", batch)
		out, err := x.encoder.Run(ctx, entry, in)
		if err != nil {
			return graph.Tensor{}, nil, err
		}
		vectors, batch, tokens = append(vectors, out["vectors"].Data...), nil, 0
	}
	return graph.Matrix(vectors, x.bert.Width), segments, nil
}
