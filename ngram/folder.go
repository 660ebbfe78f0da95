package ngram

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
)

const (
	kind               = "ngram"
	computationVersion = 1
	calibrationFile    = "calibration.json"
)

// A computation is what a model computes beyond its table and settings. The zero value is
// that of folder format 1.
type computation struct {
	// Sampled means that only parts of a very long message are read, which bounds the work.
	Sampled bool `json:"sampled"`
}

type calibration struct {
	Temperature float64 `json:"temperature"`
}

func init() { erc.Register(erc.Kind{Name: kind, Version: computationVersion, Open: load}) }

// Save writes a model folder. It replaces another model only if force is set, and never
// anything else.
//
// An n-gram is saved only if it reaches the minimum count outside e-mail addresses and
// numbers of four or more digits. If [Train] was given 20 or more labelled conversations,
// it must also occur in more than one of them.
func (m *Model) Save(ctx context.Context, dir string, force bool) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if err := m.ready(); err != nil {
		return err
	}
	settings, err := json.Marshal(m.settings)
	if err != nil {
		return err
	}
	computation, err := erc.NewComputation(computationVersion, m.computation)
	if err != nil {
		return err
	}
	f := erc.Folder{
		Info: erc.Info{
			Kind:        kind,
			Labels:      m.labels,
			Seed:        m.settings.Seed,
			Metric:      string(m.settings.Metric),
			DevScore:    m.dev.Score,
			Settings:    settings,
			Computation: computation,
		},
		Files: map[string]folder.Content{
			calibrationFile: folder.JSON(calibration{Temperature: m.dev.Temperature}),
			tableFile:       m.writeTable,
		},
		TrainedOn: m.trainedOn,
	}
	return f.Save(ctx, dir, force)
}

// Open is [erc.Open] for a folder that is known to hold an n-gram model.
func Open(ctx context.Context, dir string, options ...erc.Option) (*Model, error) {
	return erc.OpenAs[*Model](ctx, dir, options...)
}

func load(ctx context.Context, files fs.FS, info erc.Info, o erc.Options) (erc.Classifier, error) {
	var s Settings
	if err := json.Unmarshal(info.Settings, &s); err != nil {
		return nil, fmt.Errorf("the settings in erc.json are damaged: %w", err)
	}
	m, err := newModel(s, o)
	if err != nil {
		return nil, fmt.Errorf("the settings in erc.json are damaged: %w", err)
	}
	m.computation = computation{}
	if err := info.Computation.Decode(&m.computation); err != nil {
		return nil, err
	}
	var c calibration
	if err := folder.ReadJSON(files, calibrationFile, &c); err != nil {
		return nil, err
	}
	m.trainedOn, err = folder.TrainedOn(files)
	if err != nil {
		return nil, err
	}
	m.fromFolder = true
	m.classes = info.Labels
	m.dev.Score = info.DevScore
	m.dev.Temperature = c.Temperature

	if s.Method == Linear {
		m.scorer = newLinear(m)
	} else {
		m.scorer = &counting{Model: m}
	}
	if err := m.readTable(ctx, files); err != nil {
		return nil, err
	}
	return m, nil
}
