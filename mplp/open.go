package mplp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/parts"
	"github.com/erc/erc/internal/train"
)

const (
	kind               = "mplp"
	computationVersion = 1
)

// The files of a model folder, beside the base's config.json and tokenizer.
const (
	stage1File     = "stage1.safetensors"
	stage2File     = "stage2.safetensors"
	utterancesFile = "experience.json"
	outlineFile    = "experience-outline.json" // in place of the utterances, in an export
	indexPrefix    = "index-"                  // of the retriever's files
	featuresFile   = "experience.safetensors"
	featuresTensor = "features"
)

// A computation is what a model computes beyond its weights and settings. The zero value
// is that of folder format 1, and of every model that Train saves.
type computation struct {
	// SearchFeatures means that training utterances are retrieved by the cosine of their
	// features, and not by the retriever that the model was trained with.
	SearchFeatures bool `json:"search_features"`
}

// A header is the small files of a model folder.
type header struct {
	Settings
	train.Record
	computation
}

func readHeader(files fs.FS, info erc.Info) (header, error) {
	var h header
	var err error
	h.Record, err = train.ReadRecord(files, info, kind, &h.Settings)
	if err != nil {
		return header{}, err
	}
	if len(h.Stages) != h.stages() {
		return header{}, fmt.Errorf("%s does not match the settings in erc.json", train.RecordFile)
	}
	if err := info.Computation.Decode(&h.computation); err != nil {
		return header{}, err
	}
	return h, nil
}

func init() {
	erc.Register(erc.Kind{Name: kind, Version: computationVersion, Open: load, Describe: describe})
}

// Open is [erc.Open] for a folder that must hold MPLP.
func Open(ctx context.Context, dir string, options ...erc.Option) (*erc.Model, error) {
	return erc.OpenKind(ctx, kind, dir, options...)
}

func load(ctx context.Context, files fs.FS, info erc.Info, o erc.Options) (erc.Classifier, error) {
	p := &predictor{labels: info.Labels, evidence: o.Evidence}
	if err := p.load(ctx, files, info, o); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p.model(), nil
}

func (p *predictor) load(ctx context.Context, files fs.FS, info erc.Info, o erc.Options) error {
	h, err := readHeader(files, info)
	if err != nil {
		return err
	}
	p.temperature = h.Final().Temperature
	p.layout, err = newLayout(files, h.Settings, len(info.Labels))
	if err != nil {
		return err
	}
	if h.Retrieves() {
		p.experience, err = readExperience(files)
		if err != nil {
			return err
		}
		if err := p.experience.readFeatures(files, p.layout.network); err != nil {
			return err
		}
		if err := p.experience.openSearch(ctx, files, h, o); err != nil {
			return err
		}
	}

	p.stage1, err = parts.Load(ctx, p.layout.stage1Network(), o.Backend, files)
	if err != nil {
		return err
	}
	if !h.twoStages() {
		return nil
	}
	p.stage2, err = parts.Load(ctx, p.layout.stage2Network(), o.Backend, files)
	return err
}

func (n network) stage1Network() erc.Network {
	return erc.Network{File: stage1File, Build: func() (*graph.Program, error) { return n.stage1(false) }}
}

func (n network) stage2Network() erc.Network {
	return erc.Network{File: stage2File, Build: func() (*graph.Program, error) { return n.stage2(false) }}
}

// features describes the tensor that holds stage 1's features of some utterances.
func (n network) features(utterances int) graph.Param {
	return graph.Param{Name: featuresTensor, Shape: []int{utterances, n.bart.Width}}
}
