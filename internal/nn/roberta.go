package nn

import (
	"io/fs"

	"github.com/erc/erc/backend/graph"
)

// XLM-RoBERTa (Conneau et al., 2020) differs from RoBERTa only in its tokenizer.
func init() {
	register("roberta", readRoBERTa)
	register("xlm-roberta", readRoBERTa)
}

// roberta is the encoder of Liu et al. (2019): BERT, with positions that start after the padding token's id.
type roberta struct{ bert }

func readRoBERTa(files fs.FS, c *Config) (architecture, error) {
	m, err := readBERTSettings(files)
	if err != nil {
		return nil, err
	}
	m.names.model = "roberta"
	c.firstPosition = m.Padding + 1
	return roberta{bert: m}, nil
}

func (m roberta) classify(s Scope, c Config, in tokenInput, labels int) graph.Value {
	first := m.stack(s, c, in, m.attention(c, in), in.firsts)
	return robertaHead(s, first, labels, m.Dropout)
}

// robertaHead returns the logits of RoBERTa's classification head, given the state of each
// sequence's first token.
func robertaHead(s Scope, first graph.Value, labels int, dropout float64) graph.Value {
	hidden := s.In("classifier.dense").Linear(first.Dropout(dropout), first.Cols()).Tanh()
	return s.In("classifier.out_proj").Linear(hidden.Dropout(dropout), labels)
}
