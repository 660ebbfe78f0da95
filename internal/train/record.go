package train

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
)

// RecordFile holds a model folder's [Record].
const RecordFile = "training.json"

// A Record is what training found, and what it was given besides the settings.
type Record struct {
	TrainDigest string   `json:"train_digest"`
	DevDigest   string   `json:"dev_digest"`
	Retriever   string   `json:"retriever,omitempty"`
	Stages      []Result `json:"stages"`
}

// NewRecord starts the record of a run on d.
func NewRecord(d Data) Record {
	return Record{TrainDigest: Digest(d.Train), DevDigest: Digest(d.Dev)}
}

// Final returns the epoch that the model's answers come from.
func (r Record) Final() Epoch { return r.Stages[len(r.Stages)-1].Kept() }

// ReadRecord reads the record of a folder that must be of this kind. It also decodes the
// folder's settings into the value that settings points to, and checks them.
func ReadRecord(files fs.FS, info erc.Info, kind string, settings Settings) (Record, error) {
	if info.Kind != kind {
		return Record{}, fmt.Errorf("it holds a model of kind %s, not %s", info.Kind, kind)
	}
	if err := readSettings(info, settings); err != nil {
		return Record{}, fmt.Errorf("the settings in erc.json are damaged: %w", err)
	}
	var r Record
	if err := folder.ReadJSON(files, RecordFile, &r); err != nil {
		return Record{}, err
	}
	if !r.valid() {
		return Record{}, fmt.Errorf("%s is damaged", RecordFile)
	}
	return r, nil
}

func readSettings(info erc.Info, settings Settings) error {
	if err := json.Unmarshal(info.Settings, settings); err != nil {
		return err
	}
	return settings.Check()
}

// valid reports whether there is a stage, and each kept an epoch with a usable temperature.
func (r Record) valid() bool {
	for _, stage := range r.Stages {
		if stage.Best < 0 || stage.Best >= len(stage.Epochs) || stage.Kept().Temperature <= 0 {
			return false
		}
	}
	return len(r.Stages) > 0
}
