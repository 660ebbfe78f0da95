package bertscore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/checkpoint"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/nearest"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/parts"
	"github.com/erc/erc/internal/tensorfile"
)

// The files of a saved index, beside the encoder's config.json and tokenizer.
const (
	layoutFile  = "corpus.json"
	encoderFile = "encoder.safetensors"
	corpusFile  = "corpus.safetensors"
)

type layout struct {
	Layer  int            `json:"layer"`
	Tokens graph.Segments `json:"tokens"` // of each text
}

// An Index is an encoder and the token vectors of a corpus. It is safe for concurrent use.
type Index struct {
	model   nn.Encoder
	tokens  graph.Segments // of each text of the corpus
	encoder graph.Runner
	cosines graph.Runner // compares token vectors with all those of the corpus

	Files map[string]folder.Content // to save; only in one that New made
}

// New encodes a corpus with the encoder in a Hugging Face folder.
func New(ctx context.Context, b erc.Backend, files fs.FS, layer int, texts []string) (*Index, error) {
	model, err := ReadEncoder(files, layer)
	if err != nil {
		return nil, err
	}
	x := &Index{model: model}
	b = parts.OrDefault(b)
	if err := x.loadCheckpoint(ctx, b, files); err != nil {
		return nil, err
	}
	if err := x.encodeCorpus(ctx, b, texts); err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// loadCheckpoint loads the encoder on to the backend, and puts its files in x.Files for saving.
func (x *Index) loadCheckpoint(ctx context.Context, b erc.Backend, files fs.FS) error {
	program, err := x.encoderProgram()
	if err != nil {
		return err
	}
	base, err := checkpoint.Open(ctx, files)
	if err != nil {
		return err
	}
	defer base.Close()
	stored := x.model.Weights(base)
	weights := graph.WeightMap{}
	for _, p := range program.Params {
		weights[p.Name], err = p.Read(stored)
		if err != nil {
			return err
		}
	}
	x.Files = base.Copies
	x.Files[encoderFile] = weightsContent(program, weights)
	x.encoder, err = b.Load(ctx, program, weights)
	return err
}

// encodeCorpus encodes the texts, loads their token vectors as the weights of x.cosines, and adds
// the corpus's files to x.Files.
func (x *Index) encodeCorpus(ctx context.Context, b erc.Backend, texts []string) error {
	if len(texts) == 0 {
		texts = []string{""} // never a hit, and a matrix needs a row
	}
	vectors, tokens, err := x.encode(ctx, texts)
	if err != nil {
		return err
	}
	x.tokens = tokens
	program, err := x.cosineProgram()
	if err != nil {
		return err
	}
	weights := graph.WeightMap{nearest.VectorsParam: vectors}
	x.Files[layoutFile] = folder.JSON(layout{Layer: x.model.Layers, Tokens: x.tokens})
	x.Files[corpusFile] = weightsContent(program, weights)
	x.cosines, err = b.Load(ctx, program, weights)
	return err
}

func weightsContent(p *graph.Program, weights graph.Weights) folder.Content {
	return func(w io.Writer) error { return tensorfile.Write(w, p.Params, weights) }
}

func (x *Index) cosineProgram() (*graph.Program, error) {
	return nearest.Program(rows(x.tokens), x.model.Width)
}

func (x *Index) encoderNetwork() erc.Network {
	return erc.Network{File: encoderFile, Build: x.encoderProgram}
}

func (x *Index) corpusNetwork() erc.Network {
	return erc.Network{File: corpusFile, Build: x.cosineProgram}
}

// read returns a saved index whose networks are not yet loaded.
func read(files fs.FS) (*Index, error) {
	var l layout
	if err := folder.ReadJSON(files, layoutFile, &l); err != nil {
		return nil, err
	}
	if len(l.Tokens) < 2 || l.Tokens[0] != 0 || !slices.IsSorted(l.Tokens) {
		return nil, fmt.Errorf("%s is damaged", layoutFile)
	}
	model, err := ReadEncoder(files, l.Layer)
	if err != nil {
		return nil, err
	}
	return &Index{model: model, tokens: l.Tokens}, nil
}

// Networks describes the encoder and the corpus of a saved index.
func Networks(files fs.FS) ([]erc.Network, error) {
	x, err := read(files)
	if err != nil {
		return nil, err
	}
	return []erc.Network{x.encoderNetwork(), x.corpusNetwork()}, nil
}

// Load opens a saved index, and encodes nothing.
func Load(ctx context.Context, b erc.Backend, files fs.FS) (*Index, error) {
	x, err := read(files)
	if err != nil {
		return nil, err
	}
	x.encoder, err = parts.Load(ctx, x.encoderNetwork(), b, files)
	if err != nil {
		return nil, err
	}
	x.cosines, err = parts.Load(ctx, x.corpusNetwork(), b, files)
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// Close frees both networks.
func (x *Index) Close() error { return parts.Close(x.encoder, x.cosines) }
