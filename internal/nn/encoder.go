package nn

import (
	"io/fs"

	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/tokenizer"
)

// An architecture is one family of encoders. Each has a file, which registers a reader
// for its model_type.
type architecture interface {
	// encode returns the last layer's state at every token: [tokens, width].
	encode(s Scope, c Config, in tokenInput) graph.Value
	// checkpointWeights finds the parameters in a Hugging Face checkpoint.
	checkpointWeights(c Config, w graph.Weights) graph.Weights
}

// An Encoder is a pretrained text encoder of any known architecture, with its tokenizer.
// Lowering Layers cuts it after that layer.
type Encoder struct {
	Config
	Tokenizer *tokenizer.Tokenizer

	architecture architecture
}

// ReadEncoder reads config.json and the tokenizer.
func ReadEncoder(files fs.FS) (Encoder, error) {
	e, err := readConfig(files)
	if err != nil {
		return Encoder{}, err
	}
	e.Tokenizer, err = tokenizer.Load(files)
	if err != nil {
		return Encoder{}, err
	}
	if err := e.Tokenizer.Fit(e.Vocabulary); err != nil {
		return Encoder{}, err
	}
	return e, nil
}

// CheckEncoder returns the error that [ReadEncoder] would give for config.json. It reads
// no other file, so it can refuse a model before the weights are downloaded.
func CheckEncoder(files fs.FS) error {
	_, err := readConfig(files)
	return err
}

// Encode returns the last layer's state at every token of the input called name.
func (e Encoder) Encode(s Scope, name string) graph.Value {
	return e.architecture.encode(s, e.Config, declareTokens(s, name))
}

// Weights finds the encoder's parameters in a checkpoint, whatever task it was saved for,
// or in a file that erc wrote.
func (e Encoder) Weights(w graph.Weights) graph.Weights {
	return e.architecture.checkpointWeights(e.Config, w)
}

// A tokenInput is the inputs that [Encoder.Feed] sets. A program keeps only those that it reads.
type tokenInput struct {
	ids, positions, types graph.Value // an index for each token
	segments              graph.Value
}

func declareTokens(s Scope, name string) tokenInput {
	return tokenInput{
		ids:       s.Indices(name + ".ids"),
		types:     s.Indices(name + ".types"),
		positions: s.Indices(name + ".positions"),
		segments:  s.Segments(name + ".segments"),
	}
}

// Feed sets the input called name to some sequences of ids, and puts each between the
// two special tokens. It returns where the sequences lie among the rows.
func (e Encoder) Feed(in graph.Inputs, name string, sequences [][]int32) graph.Segments {
	p := Packer{FirstPosition: e.firstPosition}
	var framed []int32
	for _, ids := range sequences {
		framed = append(framed[:0], e.Tokenizer.Start)
		framed = append(framed, ids...)
		framed = append(framed, e.Tokenizer.End)
		p.Add(framed)
	}
	p.Feed(in, name)
	in[name+".types"] = make(graph.Indices, len(p.IDs))
	return p.Segments
}
