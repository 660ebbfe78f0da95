package huggingface

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/erc/erc"
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/parts"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/tokenizer"
	"github.com/erc/erc/internal/turns"
)

const (
	kind        = "huggingface"
	batchTokens = 512
)

func init() {
	erc.Register(erc.Kind{Name: kind, Version: computationVersion, Open: load, Describe: describe, Recognise: recognise})
}

// Open is [erc.Open] for a folder that must hold a Hugging Face classifier.
func Open(ctx context.Context, dir string, options ...erc.Option) (*erc.Model, error) {
	return erc.OpenKind(ctx, kind, dir, options...)
}

// Check returns an error unless files describe a classifier that erc can run. It reads no
// weights, so package hub can use it to refuse a model before they are downloaded.
func Check(files fs.FS) error {
	_, err := readNetwork(files)
	return err
}

// readConfig checks that erc knows the architecture in config.json, and returns the head that the
// file describes.
func readConfig(files fs.FS) (head, error) {
	if err := nn.CheckEncoder(files); err != nil {
		return head{}, err
	}
	return readHead(files)
}

// recognise checks that files hold a classifier that transformers saved, and returns its Info and
// the names of the files that it needs.
func recognise(_ context.Context, files fs.FS) (erc.Info, []string, error) {
	if err := checkLayout(files); err != nil {
		return erc.Info{}, nil, err
	}
	h, err := readConfig(files)
	if err != nil {
		return erc.Info{}, nil, err
	}
	tokenizerFiles, err := tokenizer.Files(files)
	if err != nil {
		return erc.Info{}, nil, err
	}
	weightFiles, err := tensorfile.Checkpoint(files)
	if err != nil {
		return erc.Info{}, nil, err
	}
	if err := checkHeadWeights(files, weightFiles, len(h.labels)); err != nil {
		return erc.Info{}, nil, err
	}
	info := erc.Info{
		Labels:       h.sortedLabels(),
		Uncalibrated: true,
		Settings:     json.RawMessage("{}"),
		Computation:  erc.Computation{Version: computationVersion},
	}
	return info, slices.Concat([]string{configFile}, tokenizerFiles, weightFiles), nil
}

// checkLayout returns [erc.ErrNotModel] for a folder that transformers did not save.
func checkLayout(files fs.FS) error {
	// A model that erc trained has its base's config.json, even if it has lost erc.json.
	if _, err := folder.TrainedOn(files); err == nil {
		return erc.ErrNotModel
	}
	var config struct {
		Type string `json:"model_type"`
	}
	err := folder.ReadJSON(files, configFile, &config)
	if errors.Is(err, fs.ErrNotExist) {
		return erc.ErrNotModel
	}
	if err != nil {
		return err
	}
	if config.Type == "" {
		return erc.ErrNotModel
	}
	return nil
}

// lastLayers are the names that the architectures have for the layer that gives the logits.
var lastLayers = []string{"classifier.weight", "classifier.out_proj.weight"}

// checkHeadWeights refuses weights that lack the head which config.json describes.
// transformers would make up a random one.
func checkHeadWeights(files fs.FS, weightFiles []string, labels int) error {
	weights, err := tensorfile.Open(files, weightFiles...)
	if err != nil {
		return err
	}
	defer weights.Close()
	for _, name := range lastLayers {
		layer, err := weights.Tensor(name)
		if errors.Is(err, graph.ErrNoWeight) {
			continue
		}
		if err != nil {
			return err
		}
		if len(layer.Shape) != 2 || layer.Shape[0] != labels {
			return fmt.Errorf("id2label has %d labels, but %s has shape %v: give a label for each of its rows", labels, name, layer.Shape)
		}
		return nil
	}
	return fmt.Errorf("%w (its weights have no classifier)", ErrNoHead)
}

// describe returns the model's contents, which are a single network.
func describe(_ context.Context, files fs.FS, _ erc.Info) (erc.Contents, error) {
	n, err := readNetwork(files)
	if err != nil {
		return erc.Contents{}, err
	}
	part, err := n.part(files)
	if err != nil {
		return erc.Contents{}, err
	}
	return erc.Contents{Networks: []erc.Network{part}}, nil
}

// load loads the network into the backend, and returns a classifier that labels each turn alone.
func load(ctx context.Context, files fs.FS, _ erc.Info, o erc.Options) (erc.Classifier, error) {
	n, err := readNetwork(files)
	if err != nil {
		return nil, err
	}
	part, err := n.part(files)
	if err != nil {
		return nil, err
	}
	runner, err := parts.Load(ctx, part, o.Backend, files)
	if err != nil {
		return nil, err
	}
	p := predictor{network: n, runner: runner}
	return turns.NewModel(turns.Network[turn]{
		Reader:  turns.Reader[turn]{Read: n.read},
		Labels:  n.head.sortedLabels(),
		Predict: p.predict,
		Cost:    tokens,
		Budget:  parts.BatchTokens(runner, batchTokens),
		Close:   runner.Close,
	}), nil
}
