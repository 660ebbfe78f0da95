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
	bert             nn.Encoder
	tokens           graph.Segments
	encoder, cosines graph.Runner

	Files map[string]folder.Content // to save; only in one that New made
}

// New encodes a corpus with the encoder in a Hugging Face folder.
func New(ctx context.Context, b erc.Backend, files fs.FS, layer int, texts []string) (_ *Index, err error) {
	x := new(Index)
	defer x.closeOn(&err)
	if x.bert, err = ReadEncoder(files, layer); err != nil {
		return nil, err
	}
	program, err := encoderProgram(x.bert)
	if err != nil {
		return nil, err
	}
	base, err := checkpoint.Open(ctx, files)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	weights := graph.WeightMap{}
	for _, p := range program.Params {
		if weights[p.Name], err = p.Read(x.bert.Weights(base)); err != nil {
			return nil, err
		}
	}
	if x.encoder, err = parts.OrDefault(b).Load(ctx, program, weights); err != nil {
		return nil, err
	}
	if len(texts) == 0 {
		texts = []string{""} // never a hit, and a matrix needs a row
	}
	if weights["vectors"], x.tokens, err = x.encode(ctx, texts); err != nil {
		return nil, err
	}
	cosines, err := x.cosineProgram()
	if err != nil {
		return nil, err
	}
	x.Files = base.Copies
	x.Files[layoutFile] = folder.JSON(layout{x.bert.Layers, x.tokens})
	x.Files[encoderFile] = func(w io.Writer) error { return tensorfile.Write(w, program.Params, weights) }
	x.Files[corpusFile] = func(w io.Writer) error { return tensorfile.Write(w, cosines.Params, weights) }
	x.cosines, err = parts.OrDefault(b).Load(ctx, cosines, weights)
	return x, err
}

// cosineProgram compares token vectors with all those of the corpus.
func (x *Index) cosineProgram() (*graph.Program, error) {
	var b graph.Builder
	corpus := b.Param("vectors", int(x.tokens[x.tokens.Count()]), x.bert.Width)
	b.Entry(entry, map[string]graph.Value{"cosines": b.Floats("query", x.bert.Width).Linear(corpus, graph.Value{})})
	return b.Program()
}

// Networks describes the encoder and the corpus of a saved index.
func Networks(files fs.FS) ([]erc.Network, error) { return new(Index).read(files) }

func (x *Index) read(files fs.FS) (_ []erc.Network, err error) {
	var l layout
	if err := folder.ReadJSON(files, layoutFile, &l); err != nil {
		return nil, err
	}
	if x.tokens = l.Tokens; len(l.Tokens) < 2 || l.Tokens[0] != 0 || !slices.IsSorted(l.Tokens) {
		return nil, fmt.Errorf("%s is damaged", layoutFile)
	}
	x.bert, err = ReadEncoder(files, l.Layer)
	return []erc.Network{
		{File: encoderFile, Build: func() (*graph.Program, error) { return encoderProgram(x.bert) }},
		{File: corpusFile, Build: x.cosineProgram},
	}, err
}

// Load opens a saved index, and encodes nothing.
func Load(ctx context.Context, b erc.Backend, files fs.FS) (_ *Index, err error) {
	x := new(Index)
	defer x.closeOn(&err)
	networks, err := x.read(files)
	if err == nil {
		x.encoder, err = parts.Load(ctx, networks[0], b, files)
	}
	if err == nil {
		x.cosines, err = parts.Load(ctx, networks[1], b, files)
	}
	return x, err
}

func (x *Index) closeOn(err *error) {
	if *err != nil {
		*err = errors.Join(*err, x.Close())
	}
}

// Close frees both networks.
func (x *Index) Close() error { return parts.Close(x.encoder, x.cosines) }
