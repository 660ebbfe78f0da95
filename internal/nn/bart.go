package nn

import (
	"fmt"
	"io/fs"
	"math"
	"strings"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
)

// BART is the encoder and decoder of Lewis et al. (2020), as config.json sizes them.
type BART struct {
	Type              string  `json:"model_type"`
	Vocabulary        int     `json:"vocab_size"`
	Positions         int     `json:"max_position_embeddings"`
	Width             int     `json:"d_model"`
	EncoderLayers     int     `json:"encoder_layers"`
	EncoderHeads      int     `json:"encoder_attention_heads"`
	EncoderInner      int     `json:"encoder_ffn_dim"`
	DecoderLayers     int     `json:"decoder_layers"`
	DecoderHeads      int     `json:"decoder_attention_heads"`
	DecoderInner      int     `json:"decoder_ffn_dim"`
	Activation        string  `json:"activation_function"`
	ScaleEmbedding    bool    `json:"scale_embedding"`
	Dropout           float64 `json:"dropout"`
	AttentionDropout  float64 `json:"attention_dropout"`
	ActivationDropout float64 `json:"activation_dropout"`
}

// FirstPosition is the index of a sequence's first token in the table of positions.
const FirstPosition = 2

const (
	embeddingName = "model.shared.weight"
	bartEpsilon   = 1e-5
)

// Embedding is the table of token vectors, which the encoder, the decoder and the
// output layer share.
func (m BART) Embedding(s Scope) graph.Value { return s.Param(embeddingName, m.Vocabulary, m.Width) }

// Embed looks up token ids.
func (m BART) Embed(s Scope, ids graph.Value) graph.Value {
	x := m.Embedding(s).Select(ids)
	if m.ScaleEmbedding {
		return x.Scale(math.Sqrt(float64(m.Width)))
	}
	return x
}

// Encode returns the sequence with the encoder's last states as its rows.
func (m BART) Encode(s Scope, in Sequence) Sequence {
	s = s.In("model.encoder")
	self := graph.Attention{Queries: in.Segments, Keys: in.Segments, Heads: m.EncoderHeads, Dropout: m.AttentionDropout}
	x := m.addPositions(s, in)
	for i := range m.EncoderLayers {
		layer := block{Scope: s.In("layers.%d", i), dropout: m.Dropout, epsilon: bartEpsilon}
		x = layer.attend(bartAttention("self_attn"), x, x, self)
		x = layer.feedForward(bartFeedForward, x, m.EncoderInner, m.ActivationDropout)
	}
	in.Rows = x
	return in
}

// Decode returns the decoder's last state at every token.
func (m BART) Decode(s Scope, in, encoded Sequence) graph.Value {
	s = s.In("model.decoder")
	cross := graph.Attention{Queries: in.Segments, Keys: encoded.Segments, Heads: m.DecoderHeads, Dropout: m.AttentionDropout}
	self := cross
	self.Keys = in.Segments
	self.Causal = true
	x := m.addPositions(s, in)
	for i := range m.DecoderLayers {
		layer := block{Scope: s.In("layers.%d", i), dropout: m.Dropout, epsilon: bartEpsilon}
		x = layer.attend(bartAttention("self_attn"), x, x, self)
		x = layer.attend(bartAttention("encoder_attn"), x, encoded.Rows, cross)
		x = layer.feedForward(bartFeedForward, x, m.DecoderInner, m.ActivationDropout)
	}
	return x
}

// addPositions adds the position embeddings to in's rows, and then applies layer norm and dropout.
func (m BART) addPositions(s Scope, in Sequence) graph.Value {
	table := s.In("embed_positions").Table(FirstPosition+m.Positions, m.Width)
	x := in.Rows.Add(table.Select(in.Positions))
	return s.In("layernorm_embedding").LayerNorm(x, bartEpsilon).Dropout(m.Dropout)
}

func bartAttention(name string) attentionNames {
	return attentionNames{
		query: name + ".q_proj",
		key:   name + ".k_proj",
		value: name + ".v_proj",
		out:   name + ".out_proj",
		norm:  name + "_layer_norm",
	}
}

var bartFeedForward = feedForwardNames{in: "fc1", out: "fc2", norm: "final_layer_norm"}

// ReadBART reads config.json.
func ReadBART(files fs.FS) (BART, error) {
	m := BART{Activation: "gelu", Dropout: 0.1, Positions: 1024}
	if err := folder.ReadJSON(files, configFile, &m); err != nil {
		return m, err
	}
	switch {
	case m.Type != "bart":
		return m, fmt.Errorf("config.json describes a model of type %q: use a BART, such as facebook/bart-large", m.Type)
	case m.Activation != "gelu":
		return m, fmt.Errorf("config.json asks for the activation %q: use a BART with gelu", m.Activation)
	case min(m.Vocabulary, m.Width, m.EncoderLayers, m.DecoderLayers) < 1 || m.Width%2 != 0:
		return m, errSizes
	case m.Width > maxWidth || max(m.EncoderLayers, m.DecoderLayers) > maxLayers:
		return m, errSizes
	}
	return m, nil
}

// BARTWeights wraps w so that it also finds parameters in a checkpoint that drops the prefix
// "model.", or has the shared embedding under another of its names.
func BARTWeights(w graph.Weights) graph.Weights {
	return aliased(w, func(name string) (keys []string) {
		names := []string{name}
		if name == embeddingName {
			names = append(names, "model.encoder.embed_tokens.weight", "model.decoder.embed_tokens.weight", "lm_head.weight")
		}
		for _, full := range names {
			keys = append(keys, full, strings.TrimPrefix(full, "model."))
		}
		return keys
	})
}
