package nn

import (
	"io/fs"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
)

func init() { register("distilbert", readDistilBERT) }

// distilBERT is the encoder of Sanh et al. (2019): BERT under other names, with no token types.
type distilBERT struct{ bert }

func readDistilBERT(files fs.FS, c *Config) (architecture, error) {
	m, err := readBERTSettings(files)
	if err != nil {
		return nil, err
	}
	own := struct {
		Width            int     `json:"dim"`
		Layers           int     `json:"n_layers"`
		Heads            int     `json:"n_heads"`
		Inner            int     `json:"hidden_dim"`
		Activation       string  `json:"activation"`
		Dropout          float64 `json:"dropout"`
		AttentionDropout float64 `json:"attention_dropout"`
	}{Activation: "gelu", Dropout: 0.1, AttentionDropout: 0.1}
	if err := folder.ReadJSON(files, configFile, &own); err != nil {
		return nil, err
	}
	if own.Activation != "gelu" {
		return nil, unimplemented("activation", own.Activation, "gelu")
	}
	c.Width = own.Width
	c.Layers = own.Layers
	c.Heads = own.Heads
	c.Inner = own.Inner

	m.TokenTypes = 0
	m.Dropout = own.Dropout
	m.AttentionDropout = own.AttentionDropout
	m.names = bertNames{
		model:  "distilbert",
		layers: "transformer.layer",
		attention: attentionNames{
			query: "attention.q_lin",
			key:   "attention.k_lin",
			value: "attention.v_lin",
			out:   "attention.out_lin",
			norm:  "sa_layer_norm",
		},
		feedForward: feedForwardNames{in: "ffn.lin1", out: "ffn.lin2", norm: "output_layer_norm"},
	}
	return distilBERT{bert: m}, nil
}

func (m distilBERT) classify(s Scope, c Config, in tokenInput, labels int) graph.Value {
	first := m.stack(s, c, in, m.attention(c, in), in.firsts)
	hidden := s.In("pre_classifier").Linear(first, c.Width).ReLU()
	return s.In("classifier").Linear(hidden.Dropout(m.Dropout), labels)
}
