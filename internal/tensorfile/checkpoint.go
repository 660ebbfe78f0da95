package tensorfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/erc/erc/internal/folder"
)

// Checkpoint returns the files that hold the weights of a Hugging Face folder:
// safetensors before PyTorch's format, whole or in shards.
func Checkpoint(files fs.FS) ([]string, error) {
	choices := []string{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"}
	for _, name := range choices {
		if _, err := fs.Stat(files, name); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(name, ".json") {
			return []string{name}, nil
		}
		var index struct {
			Shards map[string]string `json:"weight_map"`
		}
		err := folder.ReadJSON(files, name, &index)
		return slices.Compact(slices.Sorted(maps.Values(index.Shards))), err
	}
	return nil, fmt.Errorf("no weights: a checkpoint needs model.safetensors or pytorch_model.bin, whole or sharded: %w", fs.ErrNotExist)
}
