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

const kind = "mplp"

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

// A header is the small files of a model folder.
type header struct {
	Settings
	train.Record
}

func readHeader(files fs.FS, info erc.Info) (h header, err error) {
	if h.Record, err = train.ReadRecord(files, info, kind, &h.Settings); err == nil && len(h.Stages) != 2-h.count(Stage1Only) {
		err = fmt.Errorf("%s does not match the settings in erc.json", train.RecordFile)
	}
	return h, err
}

func init() {
	erc.Register(erc.Kind{Name: kind, Open: load, Describe: describe})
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
	if p.layout, err = newLayout(files, h.Settings, len(info.Labels)); err != nil {
		return err
	}
	if h.Retrieves() {
		if p.experience, err = readExperience(files); err != nil {
			return err
		}
		if err := p.experience.open(ctx, files, p.layout.network, o, h.Retriever); err != nil {
			return err
		}
	}
	for i, n := range p.layout.parts() {
		if p.stages[i], err = parts.Load(ctx, n, o.Backend, files); err != nil {
			return err
		}
	}
	return nil
}

func (n network) parts() []erc.Network {
	return []erc.Network{
		{File: stage1File, Build: func() (*graph.Program, error) { return n.stage1(false) }},
		{File: stage2File, Build: func() (*graph.Program, error) { return n.stage2(false) }},
	}[:2-n.count(Stage1Only)]
}

func describe(ctx context.Context, files fs.FS, info erc.Info) (f erc.Contents, err error) {
	h, err := readHeader(files, info)
	if err != nil {
		return f, err
	}
	l, err := newLayout(files, h.Settings, len(info.Labels))
	if err != nil {
		return f, err
	}
	if h.Retrieves() {
		f, err = describeExperience(ctx, files, h.Retriever)
	}
	f.Networks = append(l.parts(), f.Networks...)
	return f, err
}

// features describes the tensor that holds stage 1's features of some utterances.
func (n network) features(utterances int) graph.Param {
	return graph.Param{Name: featuresTensor, Shape: []int{utterances, n.bart.Width}}
}
