package nn

import "io/fs"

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
