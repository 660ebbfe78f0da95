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
	// classify is transformers' ForSequenceClassification, the encoder included: [sequences, labels].
	classify(s Scope, c Config, in tokenInput, labels int) graph.Value
	// checkpointWeights finds the parameters in a Hugging Face checkpoint.
	checkpointWeights(w graph.Weights) graph.Weights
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

// Classify returns a row of logits for each sequence of the input called name. It uses the
// head that a checkpoint for sequence classification has.
func (e Encoder) Classify(s Scope, name string, labels int) graph.Value {
	return e.architecture.classify(s, e.Config, declareTokens(s, name), labels)
}

// Weights wraps w so that it finds the encoder's parameters under the names that they have in a
// checkpoint, whatever task that was saved for, or in a file that erc wrote.
func (e Encoder) Weights(w graph.Weights) graph.Weights {
	return e.architecture.checkpointWeights(w)
}

// A tokenInput is the inputs that [Encoder.Feed] sets. A program keeps only those that it reads.
type tokenInput struct {
	ids, positions, types graph.Value // an index for each token
	segments              graph.Value
	firsts                graph.Value // the row of each sequence's first token
	meanWeights           graph.Value // [tokens, 1]: one over the length of the token's sequence
}

func declareTokens(s Scope, name string) tokenInput {
	return tokenInput{
		ids:         s.Indices(name + ".ids"),
		types:       s.Indices(name + ".types"),
		positions:   s.Indices(name + ".positions"),
		segments:    s.Segments(name + ".segments"),
		firsts:      s.Indices(name + ".firsts"),
		meanWeights: s.Floats(name+".mean", 1),
	}
}

// Feed sets the input called name to some sequences of ids, and puts each between the
// two special tokens. It returns where the sequences lie among the rows.
func (e Encoder) Feed(in graph.Inputs, name string, sequences [][]int32) graph.Segments {
	p := Packer{FirstPosition: e.firstPosition}
	var framed []int32
	var firsts graph.Indices
	var meanWeights []float32
	for _, ids := range sequences {
		framed = append(framed[:0], e.Tokenizer.Start)
		framed = append(framed, ids...)
		framed = append(framed, e.Tokenizer.End)
		first := p.Add(framed)
		firsts = append(firsts, int32(first))
		for range framed {
			meanWeights = append(meanWeights, 1/float32(len(framed)))
		}
	}
	p.Feed(in, name)
	in[name+".types"] = make(graph.Indices, len(p.IDs))
	in[name+".firsts"] = firsts
	in[name+".mean"] = graph.Matrix(meanWeights, 1)
	return p.Segments
}
