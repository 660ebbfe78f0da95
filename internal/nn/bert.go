package nn

import (
	"io/fs"
	"strings"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
)

func init() { register("bert", readBERT) }

// bert is the encoder of Devlin et al. (2019). RoBERTa, DistilBERT and MPNet embed it.
type bert struct {
	TokenTypes       int     `json:"type_vocab_size"`
	Padding          int     `json:"pad_token_id"`
	PositionKind     string  `json:"position_embedding_type"`
	Activation       string  `json:"hidden_act"`
	Epsilon          float64 `json:"layer_norm_eps"`
	Dropout          float64 `json:"hidden_dropout_prob"`
	AttentionDropout float64 `json:"attention_probs_dropout_prob"`

	names bertNames
}

// bertNames are what an architecture's checkpoints call the parts of the encoder.
type bertNames struct {
	model       string // the prefix of all the rest, in a checkpoint that has a head
	layers      string
	attention   attentionNames
	feedForward feedForwardNames
}

func readBERT(files fs.FS, _ *Config) (architecture, error) { return readBERTSettings(files) }

// readBERTSettings reads the settings that BERT's family shares from config.json, and refuses
// those that erc does not implement. The result has BERT's own parameter names.
func readBERTSettings(files fs.FS) (bert, error) {
	m := bert{Padding: 1, PositionKind: "absolute", Activation: "gelu", Epsilon: 1e-12, Dropout: 0.1, AttentionDropout: 0.1}
	if err := folder.ReadJSON(files, configFile, &m); err != nil {
		return bert{}, err
	}
	if m.Activation != "gelu" {
		return bert{}, unimplemented("hidden_act", m.Activation, "gelu")
	}
	if m.PositionKind != "absolute" {
		return bert{}, unimplemented("position_embedding_type", m.PositionKind, "absolute")
	}
	m.names = bertNames{
		model:  "bert",
		layers: "encoder.layer",
		attention: attentionNames{
			query: "attention.self.query",
			key:   "attention.self.key",
			value: "attention.self.value",
			out:   "attention.output.dense",
			norm:  "attention.output.LayerNorm",
		},
		feedForward: feedForwardNames{in: "intermediate.dense", out: "output.dense", norm: "output.LayerNorm"},
	}
	return m, nil
}

func (m bert) encode(s Scope, c Config, in tokenInput) graph.Value {
	return m.stack(s, c, in, m.attention(c, in), allRows)
}

func (m bert) classify(s Scope, c Config, in tokenInput, labels int) graph.Value {
	first := m.stack(s, c, in, m.attention(c, in), in.firsts)
	pooled := s.In("pooler.dense").Linear(first, c.Width).Tanh()
	return s.In("classifier").Linear(pooled.Dropout(m.Dropout), labels)
}

func (m bert) attention(c Config, in tokenInput) graph.Attention {
	return graph.Attention{Queries: in.segments, Keys: in.segments, Heads: c.Heads, Dropout: m.AttentionDropout}
}

// stack runs the embeddings and all the layers, and returns the last layer's states at rows, which
// may be allRows. A head that reads only the first token thus saves three quarters of that layer.
func (m bert) stack(s Scope, c Config, in tokenInput, self graph.Attention, rows graph.Value) graph.Value {
	x := m.embed(s, c, in)
	for i := range c.Layers {
		layer := block{Scope: s.In("%s.%d", m.names.layers, i), dropout: m.Dropout, epsilon: m.Epsilon}
		if i == c.Layers-1 {
			layer.rows = rows
		}
		x = layer.attend(m.names.attention, x, x, self)
		x = layer.feedForward(m.names.feedForward, x, c.Inner, 0)
	}
	return x
}

// embed sums the vectors of each token, its type and its position.
func (m bert) embed(s Scope, c Config, in tokenInput) graph.Value {
	s = s.In("embeddings")
	x := s.In("word_embeddings").Table(c.Vocabulary, c.Width).Select(in.ids)
	if m.TokenTypes > 0 {
		x = x.Add(s.In("token_type_embeddings").Table(m.TokenTypes, c.Width).Select(in.types))
	}
	x = x.Add(s.In("position_embeddings").Table(c.Positions, c.Width).Select(in.positions))
	return s.In("LayerNorm").LayerNorm(x, m.Epsilon).Dropout(m.Dropout)
}

// checkpointWeights wraps w so that it finds a parameter with or without the model's prefix, and
// under the names gamma and beta that old checkpoints use in a layer norm.
func (m bert) checkpointWeights(w graph.Weights) graph.Weights {
	oldNames := strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")
	prefix := m.names.model + "."
	return aliased(w, func(name string) []string {
		old := oldNames.Replace(name)
		return []string{name, prefix + name, old, prefix + old}
	})
}
