package train

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
)

// RecordFile holds a model folder's [Record].
const RecordFile = "training.json"

// A Record is what training found, and what it was given beside the settings.
type Record struct {
	TrainDigest string   `json:"train_digest"`
	DevDigest   string   `json:"dev_digest"`
	Retriever   string   `json:"retriever,omitempty"`
	Stages      []Result `json:"stages"`
}

// NewRecord starts the record of a run on d.
func NewRecord(d Data) Record { return Record{TrainDigest: Digest(d.Train), DevDigest: Digest(d.Dev)} }

// Final returns the epoch that the model's answers come from.
func (r Record) Final() Epoch { return r.Stages[len(r.Stages)-1].Kept() }

// ReadRecord also decodes and checks the folder's settings, into a pointer.
func ReadRecord(files fs.FS, info erc.Info, kind string, settings interface{ Check() error }) (r Record, err error) {
	if info.Kind != kind {
		return r, fmt.Errorf("it holds a model of kind %s, not %s", info.Kind, kind)
	}
	if err := cmp.Or(json.Unmarshal(info.Settings, settings), settings.Check()); err != nil {
		return r, fmt.Errorf("the settings in erc.json are damaged: %w", err)
	}
	if err := folder.ReadJSON(files, RecordFile, &r); err != nil {
		return r, err
	}
	sound := len(r.Stages) > 0
	for _, s := range r.Stages {
		sound = sound && s.Best >= 0 && s.Best < len(s.Epochs) && s.Kept().Temperature > 0
	}
	if !sound {
		return r, fmt.Errorf("%s is damaged", RecordFile)
	}
	return r, nil
}
