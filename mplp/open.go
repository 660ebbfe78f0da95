package mplp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/train"
	"github.com/erc/erc/retriever"
)

const kind = "mplp"

// The files of a model folder, beside the base's config.json and tokenizer.
const (
	recordFile     = "training.json"
	stage1File     = "stage1.safetensors"
	stage2File     = "stage2.safetensors"
	utterancesFile = "experience.json"
	featuresFile   = "experience.safetensors"
	featuresTensor = "features"
)

// A record is what training found, and what it was given beside the settings.
type record struct {
	TrainDigest string         `json:"train_digest"`
	DevDigest   string         `json:"dev_digest"`
	Retriever   string         `json:"retriever,omitempty"`
	Stages      []train.Result `json:"stages"`
}

// A header is the small files of a model folder.
type header struct {
	Settings
	record
}

func readHeader(files fs.FS, info erc.Info) (h header, err error) {
	if info.Kind != kind {
		return h, fmt.Errorf("it holds a %s model, not MPLP", info.Kind)
	}
	if err = json.Unmarshal(info.Settings, &h.Settings); err == nil {
		err = h.Check()
	}
	if err != nil {
		return h, fmt.Errorf("the settings in erc.json are damaged: %w", err)
	}
	if err := folder.ReadJSON(files, recordFile, &h.record); err != nil {
		return h, err
	}
	sound := len(h.Stages) == 2-h.count(Stage1Only)
	for _, s := range h.Stages {
		sound = sound && s.Best >= 0 && s.Best < len(s.Epochs) && s.Kept().Temperature > 0
	}
	if !sound {
		return h, fmt.Errorf("%s does not match the settings in erc.json", recordFile)
	}
	return h, nil
}

func init() {
	erc.Register(kind, func(ctx context.Context, files fs.FS, info erc.Info, o erc.Options) (erc.Classifier, error) {
		m := &Model{labels: info.Labels, evidence: o.Evidence}
		if err := m.load(ctx, files, info, o); err != nil {
			return nil, errors.Join(err, m.Close())
		}
		return m, nil
	})
}

// Open is [erc.Open] for a folder that is known to hold MPLP.
func Open(ctx context.Context, dir string, options ...erc.Option) (*Model, error) {
	return erc.OpenAs[*Model](ctx, dir, options...)
}

func (m *Model) load(ctx context.Context, files fs.FS, info erc.Info, o erc.Options) error {
	if o.Backend == nil {
		return errors.New("MPLP needs a backend: build with the tag libtorch and pass erc.WithBackend(torch.Backend{})")
	}
	h, err := readHeader(files, info)
	if err != nil {
		return err
	}
	m.temperature = h.Stages[len(h.Stages)-1].Kept().Temperature
	if m.layout, err = newLayout(files, h.Settings, len(info.Labels)); err != nil {
		return err
	}
	if h.usesExperience() {
		if err := m.loadExperience(ctx, files, o.Retriever, h.Retriever); err != nil {
			return err
		}
	}
	if m.stage1, err = loadStage(ctx, o.Backend, m.layout.stage1, files, stage1File); err == nil && h.twoStages() {
		m.stage2, err = loadStage(ctx, o.Backend, m.layout.stage2, files, stage2File)
	}
	return err
}

func loadStage(ctx context.Context, b erc.Backend, build func(bool) (*graph.Program, error), files fs.FS, name string) (graph.Runner, error) {
	program, err := build(false)
	if err != nil {
		return nil, err
	}
	weights, err := tensorfile.Open(files, name)
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	return b.Load(ctx, program, weights)
}

func (m *Model) loadExperience(ctx context.Context, files fs.FS, r erc.Retriever, trainedWith string) (err error) {
	if r == nil {
		if r, err = retriever.Named(trainedWith); err != nil {
			return fmt.Errorf("the model was trained with the retriever %q: pass that, or another, with erc.WithRetriever", trainedWith)
		}
	}
	var utterances []erc.Utterance
	if err := folder.ReadJSON(files, utterancesFile, &utterances); err != nil {
		return err
	}
	if m.experience, err = newExperience(ctx, r, utterances); err != nil {
		return err
	}
	features, err := tensorfile.Open(files, featuresFile)
	if err != nil {
		return err
	}
	defer features.Close()
	m.experience.features, err = m.layout.features(len(utterances)).Read(features)
	return err
}

// features describes the tensor that holds stage 1's features of some utterances.
func (n network) features(utterances int) graph.Param {
	return graph.Param{Name: featuresTensor, Shape: []int{utterances, n.bart.Width}}
}
