package nn

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tokenizer"
)

// BERT is the encoder of Devlin et al. (2019), or its kin RoBERTa or DistilBERT, as
// config.json sizes it.
type BERT struct {
	Type             string  `json:"model_type"`
	Vocabulary       int     `json:"vocab_size"`
	Positions        int     `json:"max_position_embeddings"`
	PositionKind     string  `json:"position_embedding_type"`
	TokenTypes       int     `json:"type_vocab_size"`
	Padding          int     `json:"pad_token_id"`
	Width            int     `json:"hidden_size"`
	Layers           int     `json:"num_hidden_layers"`
	Heads            int     `json:"num_attention_heads"`
	Inner            int     `json:"intermediate_size"`
	Activation       string  `json:"hidden_act"`
	Epsilon          float64 `json:"layer_norm_eps"`
	Dropout          float64 `json:"hidden_dropout_prob"`
	AttentionDropout float64 `json:"attention_probs_dropout_prob"`

	Tokenizer *tokenizer.Tokenizer `json:"-"`
}

// Encode returns the last layer's state at every token of the input called name.
func (m BERT) Encode(s Scope, name string) graph.Value {
	table := func(name string, rows int) graph.Value {
		return s.Param("embeddings."+name+"_embeddings.weight", rows, m.Width)
	}
	in := s.Tokens(name, func(_ Scope, ids graph.Value) graph.Value { return table("word", m.Vocabulary).Select(ids) })
	x := in.Rows
	if m.TokenTypes > 0 {
		x = x.Add(table("token_type", m.TokenTypes).Select(s.Indices(name + ".types")))
	}
	x = x.Add(table("position", m.Positions).Select(in.Positions))
	x = s.In("embeddings.LayerNorm").LayerNorm(x, m.Epsilon).Dropout(m.Dropout)

	names := families[m.Type]
	self := graph.Attention{Queries: in.Segments, Keys: in.Segments, Heads: m.Heads, Dropout: m.AttentionDropout}
	for i := range m.Layers {
		layer := block{s.In("%s.layer.%d", names.stack, i), m.Dropout, m.Epsilon}
		x = layer.attend(names.attention, x, x, self)
		x = layer.feedForward(names.feedForward, x, m.Inner, 0)
	}
	return x
}

// Feed sets the input called name to some sequences of ids, each between the two
// special tokens.
func (m BERT) Feed(in graph.Inputs, name string, sequences [][]int32) graph.Segments {
	p := Packer{FirstPosition: m.firstPosition()}
	var framed []int32
	for _, ids := range sequences {
		framed = append(append(append(framed[:0], m.Tokenizer.Start), ids...), m.Tokenizer.End)
		p.Add(framed)
	}
	p.Feed(in, name)
	in[name+".types"] = make(graph.Indices, len(p.IDs))
	return p.Segments
}

// Longest returns the most ids that a sequence for Feed can have.
func (m BERT) Longest() int { return m.Positions - m.firstPosition() - 2 }

func (m BERT) firstPosition() int {
	if m.Type == "roberta" {
		return m.Padding + 1
	}
	return 0
}

type family struct {
	stack       string
	attention   attentionNames
	feedForward feedForwardNames
}

var (
	bertNames = family{
		"encoder",
		attentionNames{"attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense", "attention.output.LayerNorm"},
		feedForwardNames{"intermediate.dense", "output.dense", "output.LayerNorm"},
	}
	families = map[string]family{"bert": bertNames, "roberta": bertNames, "distilbert": {
		"transformer",
		attentionNames{"attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "sa_layer_norm"},
		feedForwardNames{"ffn.lin1", "ffn.lin2", "output_layer_norm"},
	}}
)

// ReadBERT reads config.json and the tokenizer.
func ReadBERT(files fs.FS) (m BERT, err error) {
	var c struct {
		BERT
		Dim        int    `json:"dim"` // DistilBERT's names
		NLayers    int    `json:"n_layers"`
		NHeads     int    `json:"n_heads"`
		HiddenDim  int    `json:"hidden_dim"`
		Activation string `json:"activation"`
	}
	c.BERT = BERT{PositionKind: "absolute", Padding: 1, Activation: "gelu", Epsilon: 1e-12, Dropout: 0.1, AttentionDropout: 0.1}
	if err := folder.ReadJSON(files, "config.json", &c); err != nil {
		return m, err
	}
	if m = c.BERT; m.Type == "distilbert" {
		m.Width, m.Layers, m.Heads, m.Inner, m.Activation = c.Dim, c.NLayers, c.NHeads, c.HiddenDim, cmp.Or(c.Activation, "gelu")
	}
	switch {
	case families[m.Type].stack == "":
		return m, fmt.Errorf("config.json describes a model of type %q: use a BERT, RoBERTa or DistilBERT", m.Type)
	case m.Activation != "gelu" || m.PositionKind != "absolute":
		return m, fmt.Errorf("config.json asks for %s and %s positions: use an encoder with gelu and absolute positions", m.Activation, m.PositionKind)
	case min(m.Vocabulary, m.Width, m.Layers, m.Longest()) < 1 || m.Width > maxWidth || m.Layers > maxLayers:
		return m, errSizes
	}
	if m.Tokenizer, err = tokenizer.Load(files); err != nil {
		return m, err
	}
	return m, m.Tokenizer.Fit(m.Vocabulary)
}

var errSizes = errors.New("config.json is damaged: its sizes are missing or impossible")

// Weights finds parameters in a checkpoint that has them under the model's type, or
// has the old names for those of a layer norm.
func (m BERT) Weights(w graph.Weights) graph.Weights {
	old := strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")
	return aliased(w, func(name string) []string {
		return []string{name, m.Type + "." + name, old.Replace(name), m.Type + "." + old.Replace(name)}
	})
}
