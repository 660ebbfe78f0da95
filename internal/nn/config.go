package nn

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/erc/erc/internal/folder"
)

const configFile = "config.json"

// A Config is the sizes that every encoder has. The tags are their usual keys in config.json.
type Config struct {
	Type       string `json:"model_type"`
	Vocabulary int    `json:"vocab_size"`
	Positions  int    `json:"max_position_embeddings"`
	Width      int    `json:"hidden_size"`
	Layers     int    `json:"num_hidden_layers"`
	Heads      int    `json:"num_attention_heads"`
	Inner      int    `json:"intermediate_size"` // the width of the feed-forward layers

	firstPosition int // of a sequence's first token
}

// Longest returns the most ids that a sequence for [Encoder.Feed] can have.
func (c Config) Longest() int {
	const specialTokens = 2
	return c.Positions - c.firstPosition - specialTokens
}

// A config.json past these sizes is damaged.
const (
	maxLayers = 1000
	maxWidth  = 1 << 14
)

var errSizes = errors.New("config.json is damaged: its sizes are missing or impossible")

func (c Config) checkSizes() error {
	if min(c.Vocabulary, c.Width, c.Layers, c.Heads, c.Inner, c.Longest()) < 1 {
		return errSizes
	}
	if c.Width > maxWidth || c.Layers > maxLayers || c.Width%c.Heads != 0 {
		return errSizes
	}
	return nil
}

// A configReader reads an architecture's own settings from config.json. It gets c filled
// from the usual keys, and may amend it.
type configReader func(files fs.FS, c *Config) (architecture, error)

var configReaders = map[string]configReader{} // by model_type

func register(modelType string, read configReader) { configReaders[modelType] = read }

// Architectures lists the values of model_type that [ReadEncoder] knows.
func Architectures() []string { return slices.Sorted(maps.Keys(configReaders)) }

// readConfig reads and checks config.json, and returns an encoder without its tokenizer.
func readConfig(files fs.FS) (Encoder, error) {
	var kind struct {
		Type string `json:"model_type"`
	}
	if err := folder.ReadJSON(files, configFile, &kind); err != nil {
		return Encoder{}, err
	}
	read, ok := configReaders[kind.Type]
	if !ok {
		known := strings.Join(Architectures(), ", ")
		return Encoder{}, fmt.Errorf("config.json describes a model of type %q: use an encoder of one of the types %s", kind.Type, known)
	}
	var c Config
	if err := folder.ReadJSON(files, configFile, &c); err != nil {
		return Encoder{}, err
	}
	a, err := read(files, &c)
	if err != nil {
		return Encoder{}, err
	}
	if err := c.checkSizes(); err != nil {
		return Encoder{}, err
	}
	// A model folder keeps its base's config.json, but its weights were trained on what erc computes.
	if !folder.IsModel(files) {
		if err := checkCommonSettings(files); err != nil {
			return Encoder{}, err
		}
	}
	return Encoder{Config: c, architecture: a}, nil
}

// checkCommonSettings returns an error if config.json has a setting that erc implements for no
// architecture, and that would change the results if it were ignored.
func checkCommonSettings(files fs.FS) error {
	var settings struct {
		Decoder      bool                       `json:"is_decoder"`
		PrunedHeads  map[string]json.RawMessage `json:"pruned_heads"`
		Quantisation map[string]json.RawMessage `json:"quantization_config"`
		CustomCode   map[string]json.RawMessage `json:"auto_map"`
	}
	if err := folder.ReadJSON(files, configFile, &settings); err != nil {
		return err
	}
	switch {
	case settings.Decoder:
		return unimplemented("is_decoder", true, false)
	case len(settings.PrunedHeads) > 0:
		return errors.New("config.json has pruned_heads, which erc does not implement: use a model with all its heads")
	case len(settings.Quantisation) > 0:
		return errors.New("config.json has a quantization_config, which erc does not implement: use the model that it was made from")
	case settings.CustomCode["AutoModel"] != nil || settings.CustomCode["AutoModelForSequenceClassification"] != nil:
		return errors.New("config.json has an auto_map, so the model needs Python code of its own: use a model that does not")
	}
	return nil
}

// unimplemented returns the error for a key of config.json whose value erc does not implement. It
// suggests the implemented value.
func unimplemented(key string, value, implemented any) error {
	return fmt.Errorf("config.json sets %s to %#v, which erc does not implement: use a model with %#v", key, value, implemented)
}
