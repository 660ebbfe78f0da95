package export

import (
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/onnxfile"
	"github.com/erc/erc/internal/tensorfile"
)

const pageFile = "ONNX.md"

// An onnxFile is a network in ONNX. Its weights stay in the safetensors file.
type onnxFile struct {
	onnxfile.Model
	Name    string
	Weights string // the name of the safetensors file
}

func onnxName(weights string) string { return strings.TrimSuffix(weights, ".safetensors") + ".onnx" }

// newONNXFile converts a program, which must have one entry, to ONNX. The result refers to the file
// named weights, as plan lays it out.
func newONNXFile(p *graph.Program, weights string, plan tensorfile.Plan) (onnxFile, error) {
	entries := slices.Collect(maps.Keys(p.Entries))
	if len(entries) != 1 {
		return onnxFile{}, fmt.Errorf("the network in %s has %d entries, and an ONNX file holds one", weights, len(entries))
	}
	model, err := onnxfile.Lower(p, entries[0], weights, plan.Places)
	if err != nil {
		return onnxFile{}, err
	}
	return onnxFile{Model: model, Name: onnxName(weights), Weights: weights}, nil
}

func (f onnxFile) write(w io.Writer) error {
	_, err := w.Write(f.Bytes)
	return err
}

// An onnxPage tells a programmer how to feed the ONNX files.
type onnxPage struct {
	erc.Info
	Files []onnxFile
}

//go:embed page.md.tmpl
var pageText string

var pageTemplate = template.Must(template.New(pageFile).Funcs(template.FuncMap{"meaning": meaning}).Parse(pageText))

func (p onnxPage) write(w io.Writer) error { return pageTemplate.Execute(w, p) }

// meaning describes an input or an output.
func meaning(name string) string { return meanings[name] }

var meanings = map[string]string{
	"encoder.ids":         "token ids of every sequence, each with its two special tokens",
	"encoder.positions":   "each token's place in its sequence, from 2 for BART, RoBERTa, XLM-RoBERTa and MPNet, and otherwise from 0",
	"encoder.segments":    "the sequences of the encoder's tokens",
	"encoder.types":       "a zero for each token",
	"encoder.firsts":      "the row of each sequence's first token",
	"encoder.mean":        "for each token, 1 divided by the length of its sequence",
	"encoder.rows":        "each token's own row; for a blank, the count of tokens plus the index of its vector, with all history vectors before all experience vectors",
	"decoder.ids":         "`</s> <s> SPEAKER feels` for each target",
	"decoder.positions":   "each token's place in its sequence, from 2",
	"decoder.segments":    "the sequences of the decoder's tokens",
	"feels":               "the row of each target's last decoder token",
	"target":              "stage 1's `features` of each target",
	"history":             "stage 1's `features` of each target's earlier turns, oldest first",
	"history.segments":    "the earlier turns of each target",
	"history.same":        "1 for an earlier turn by the target's speaker, else 0",
	"history.other":       "1 minus `history.same`",
	"history.rows":        "each earlier turn's row among this run's `memories` followed by `remembered`, oldest first",
	"history.targets":     "the target of each earlier turn",
	"history.places":      "how many turns lie between it and its target, at most 7, plus 8 for the same speaker",
	"remembered":          "`memories` from earlier runs",
	"utterances":          "the encoder's tokens of each target, which may be several sequences",
	"experience":          "the rows of `experience.safetensors` that were retrieved for each target",
	"experience.targets":  "the target of each retrieved row",
	"experience.segments": "the retrieved rows of each target",
	"query":               "the `vectors` of a query's tokens",

	"logits":             "a score for each label",
	"features":           "what stage 2 reads of this turn",
	"memories":           "what later turns read of this one",
	"history.weights":    "each earlier turn's weight in its target's history",
	"experience.weights": "each retrieved row's weight in its target's experience",
	"vectors":            "a vector of length 1 for each token",
	"cosines":            "its cosine with each token of the corpus, which `index-corpus.json` divides into texts",
}
