package hub

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/nn"
	"github.com/erc/erc/internal/tokenizer"
)

// A Check refuses a model before its weights are downloaded. Each file that it opens is
// downloaded first, so it should open only small ones, such as config.json.
type Check func(files fs.FS) error

// CheckBART is a [Check] that accepts a base for MPLP: a BART model whose tokenizer fits its
// vocabulary.
func CheckBART(files fs.FS) error {
	bart, err := nn.ReadBART(files)
	if err != nil {
		return err
	}
	t, err := tokenizer.Load(files)
	if err != nil {
		return err
	}
	return t.Fit(bart.Vocabulary)
}

// CheckEncoder accepts a base for the compact model, an encoder for BERTScore, or a
// classifier that is built on such an encoder.
func CheckEncoder(files fs.FS) error {
	_, err := nn.ReadEncoder(files)
	return err
}

// CheckKnown accepts what either [CheckBART] or [CheckEncoder] does.
func CheckKnown(files fs.FS) error {
	var config struct {
		Type string `json:"model_type"`
	}
	if err := folder.ReadJSON(files, configFile, &config); err != nil {
		return err
	}
	switch {
	case config.Type == "bart":
		return CheckBART(files)
	case slices.Contains(nn.Architectures(), config.Type):
		return CheckEncoder(files)
	default:
		known := strings.Join(nn.Architectures(), ", ")
		return fmt.Errorf("%s describes a model of type %q: use one of the types bart, %s", configFile, config.Type, known)
	}
}
