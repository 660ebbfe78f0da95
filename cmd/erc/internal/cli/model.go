package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/erc/erc"
	"github.com/erc/erc/huggingface"
	"github.com/erc/erc/pretrained"
)

// modelFlags choose a trained model, and what runs it.
type modelFlags struct {
	name    string // a folder or a Hugging Face name; empty for the embedded model
	backend backendFlags
}

const modelUsage = "a model's `folder`, or the name of a Hugging Face classifier (default the embedded model)"

func (m *modelFlags) add(f *pflag.FlagSet) {
	f.StringVar(&m.name, "model", "", modelUsage)
	m.backend.add(f, "cpu, and torch on a GPU", "cpu")
}

// open loads the model that --model names, downloading it if need be, or else the embedded model.
// It warns if a named model's confidences are not calibrated.
func (m modelFlags) open(ctx context.Context, status *status, options ...erc.Option) (*erc.Model, error) {
	backend, err := m.backend.open()
	if err != nil {
		return nil, err
	}
	options = append(options, erc.WithBackend(backend))
	if m.name == "" {
		return pretrained.Open(ctx, options...)
	}
	dir, err := fetchModel(ctx, "model", m.name, status)
	if err != nil {
		return nil, err
	}
	model, err := erc.Open(ctx, dir, options...)
	if err != nil {
		return nil, err
	}
	if !model.Calibrated() {
		status.warn("this model's confidences are not calibrated, so they are not the chance of being right")
	}
	return model, nil
}

// fetchModel returns the folder of the model that a flag names. A name that is not a folder
// is taken for a Hugging Face classifier, which is downloaded if need be.
func fetchModel(ctx context.Context, flag, name string, status *status) (string, error) {
	defer status.clear()
	return fetchCheckpoint(ctx, flag, name, huggingface.Check, status)
}
