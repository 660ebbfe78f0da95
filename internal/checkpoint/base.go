// Package checkpoint opens pretrained weights with their config.json and tokenizer.
package checkpoint

import (
	"context"
	"io/fs"
	"slices"

	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/tokenizer"
)

// A Base is a folder with pretrained weights, their config.json and their tokenizer.
type Base struct {
	*tensorfile.Set
	Digest string                    // of all those files
	Copies map[string]folder.Content // all but the weights, for a new folder
}

// Open reads the named files of weights or, with none, a Hugging Face checkpoint.
func Open(ctx context.Context, files fs.FS, weights ...string) (*Base, error) {
	kept, err := tokenizer.Files(files)
	if err != nil {
		return nil, err
	}
	kept = append(kept, "config.json")
	if len(weights) == 0 {
		weights, err = tensorfile.Checkpoint(files)
		if err != nil {
			return nil, err
		}
	}
	copies, err := copiesOf(files, kept)
	if err != nil {
		return nil, err
	}
	digest, err := folder.Digest(ctx, files, slices.Concat(kept, weights))
	if err != nil {
		return nil, err
	}
	set, err := tensorfile.Open(files, weights...)
	if err != nil {
		return nil, err
	}
	return &Base{Set: set, Digest: digest, Copies: copies}, nil
}

func copiesOf(files fs.FS, names []string) (map[string]folder.Content, error) {
	upgrades, err := tokenizer.Upgrades(files)
	if err != nil {
		return nil, err
	}
	copies := map[string]folder.Content{}
	for _, name := range names {
		content, upgraded := upgrades[name]
		if !upgraded {
			content = folder.Copy(files, name)
		}
		copies[name] = content
	}
	return copies, nil
}

// Close closes the files of weights. It does nothing to a nil Base.
func (b *Base) Close() error {
	if b == nil {
		return nil
	}
	return b.Set.Close()
}
