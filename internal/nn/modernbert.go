package nn

import "github.com/erc/erc/backend/graph"

func init() { register("modernbert", readModernBERT) }

// modernBERT is the encoder of Warner et al. (2024). It normalises before each sublayer,
// turns queries and keys by their positions, and gates its feed-forward layers. Most of its
// layers attend within a window.
type modernBERT struct {
	Epsilon           float64 `json:"norm_eps"`
	NormBias          bool    `json:"norm_bias"`
	AttentionBias     bool    `json:"attention_bias"`
	FeedForwardBias   bool    `json:"mlp_bias"`
	ClassifierBias    bool    `json:"classifier_bias"`
	Pooling           string  `json:"classifier_pooling"`
	EmbeddingDropout  float64 `json:"embedding_dropout"`
	AttentionDropout  float64 `json:"attention_dropout"`
	InnerDropout      float64 `json:"mlp_dropout"`
	ClassifierDropout float64 `json:"classifier_dropout"`

	layers []modernLayer
}

// A modernLayer is what differs between global layers and local ones.
type modernLayer struct {
	window     int // tokens on each side, or 0 for all
	rotaryBase float64
}

func (m modernBERT) encode(s Scope, c Config, in tokenInput) graph.Value {
	x := s.In("embeddings.tok_embeddings").Table(c.Vocabulary, c.Width).Select(in.ids)
	x = m.norm(s.In("embeddings.norm"), x).Dropout(m.EmbeddingDropout)
	for i, settings := range m.layers[:c.Layers] {
		layer := s.In("layers.%d", i)
		normed := x // the first layer's input has just been normalised
		if i > 0 {
			normed = m.norm(layer.In("attn_norm"), x)
		}
		x = x.Add(m.attend(layer.In("attn"), c, in, settings, normed))
		x = x.Add(m.feedForward(layer.In("mlp"), c, m.norm(layer.In("mlp_norm"), x)))
	}
	return m.norm(s.In("final_norm"), x)
}

// attend returns one layer's self-attention over x, with rotary positions. The caller adds the
// residual.
func (m modernBERT) attend(s Scope, c Config, in tokenInput, layer modernLayer, x graph.Value) graph.Value {
	q := s.In("Wqkv.query").linear(x, c.Width, m.AttentionBias).Rotary(in.positions, c.Heads, layer.rotaryBase)
	k := s.In("Wqkv.key").linear(x, c.Width, m.AttentionBias).Rotary(in.positions, c.Heads, layer.rotaryBase)
	v := s.In("Wqkv.value").linear(x, c.Width, m.AttentionBias)
	self := graph.Attention{Queries: in.segments, Keys: in.segments, Heads: c.Heads, Dropout: m.AttentionDropout, Window: layer.window}
	return s.In("Wo").linear(q.Attention(k, v, self), c.Width, m.AttentionBias).Dropout(m.AttentionDropout)
}

// feedForward returns one layer's gated feed-forward network (GeGLU) over x. The caller adds the
// residual.
func (m modernBERT) feedForward(s Scope, c Config, x graph.Value) graph.Value {
	input := s.In("Wi.input").linear(x, c.Inner, m.FeedForwardBias).GELU()
	gate := s.In("Wi.gate").linear(x, c.Inner, m.FeedForwardBias)
	return s.In("Wo").linear(input.Mul(gate).Dropout(m.InnerDropout), c.Width, m.FeedForwardBias)
}

func (m modernBERT) norm(s Scope, x graph.Value) graph.Value {
	return s.layerNorm(x, m.Epsilon, m.NormBias)
}

func (m modernBERT) classify(s Scope, c Config, in tokenInput, labels int) graph.Value {
	states := m.encode(s, c, in)
	pooled := states.Select(in.firsts)
	if m.Pooling == "mean" {
		pooled = states.Mul(in.meanWeights).SegmentSum(in.segments)
	}
	hidden := s.In("head.dense").linear(pooled, c.Width, m.ClassifierBias).GELU()
	hidden = m.norm(s.In("head.norm"), hidden)
	return s.In("classifier").Linear(hidden.Dropout(m.ClassifierDropout), labels)
}

// checkpointWeights wraps w so that it finds a parameter with or without the prefix "model.", and
// splits the stacked matrices Wqkv and Wi into their parts. Splitting them here saves the backends
// an operation that selects columns.
func (m modernBERT) checkpointWeights(w graph.Weights) graph.Weights {
	w = aliased(w, func(name string) []string { return []string{name, "model." + name} })
	w = unstacked(w, "Wqkv", "query", "key", "value")
	return unstacked(w, "Wi", "input", "gate")
}
