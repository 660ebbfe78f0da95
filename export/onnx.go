package export

import (
	_ "embed"
	"io"
	"strings"
	"text/template"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/onnxfile"
	"github.com/erc/erc/internal/tensorfile"
)

const pageFile = "ONNX.md"

type lowered struct {
	File, Weights string
	onnxfile.Model
}

// lower adds a program's one entry, in place of any from an earlier export. Its weights
// stay in the safetensors file.
func (c *copying) lower(p *graph.Program, weights string, plan tensorfile.Plan) error {
	name := strings.TrimSuffix(weights, ".safetensors") + ".onnx"
	if delete(c.files, name); !c.ONNX {
		return nil
	}
	for entry := range p.Entries {
		m, err := onnxfile.Lower(p, entry, weights, plan.Places)
		if err != nil {
			return err
		}
		c.lowered = append(c.lowered, lowered{name, weights, m})
		c.files[name] = func(w io.Writer) error {
			_, err := w.Write(m.Bytes)
			return err
		}
	}
	return nil
}

type pageData struct {
	erc.Info
	Networks []lowered
}

//go:embed page.md.tmpl
var pageText string

var page = template.Must(template.New(pageFile).Funcs(template.FuncMap{"meaning": func(name string) string { return meanings[name] }}).Parse(pageText))

var meanings = map[string]string{
	"encoder.ids":         "token ids of every sequence, each with its two special tokens",
	"encoder.positions":   "each token's place in its sequence, from 0 for BERT and from 2 for BART and RoBERTa",
	"encoder.segments":    "the sequences of the encoder's tokens",
	"encoder.types":       "a zero for each token",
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
	"history.weights":    "each earlier turn's share",
	"experience.weights": "each retrieved row's share",
	"vectors":            "a vector of length 1 for each token",
	"cosines":            "its cosine with each token of the corpus, which `index-corpus.json` divides into texts",
}
