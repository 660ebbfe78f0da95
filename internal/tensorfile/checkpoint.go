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

const indexSuffix = ".index.json" // of a file that lists shards

// checkpointFiles are in order of preference.
var checkpointFiles = []string{
	"model.safetensors",
	"model.safetensors" + indexSuffix,
	"pytorch_model.bin",
	"pytorch_model.bin" + indexSuffix,
}

// Checkpoint returns the files that hold the weights of a Hugging Face folder:
// safetensors before PyTorch's format, whole or in shards.
func Checkpoint(files fs.FS) ([]string, error) {
	for _, name := range checkpointFiles {
		_, err := fs.Stat(files, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(name, indexSuffix) {
			return shards(files, name)
		}
		return []string{name}, nil
	}
	return nil, fmt.Errorf("no weights: a checkpoint needs model.safetensors or pytorch_model.bin, whole or sharded: %w", fs.ErrNotExist)
}

// shards returns the names of the files that an index lists, sorted and without repeats.
func shards(files fs.FS, indexFile string) ([]string, error) {
	var index struct {
		ShardOf map[string]string `json:"weight_map"` // by a tensor's name
	}
	if err := folder.ReadJSON(files, indexFile, &index); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Values(index.ShardOf))
	return slices.Compact(names), nil
}
