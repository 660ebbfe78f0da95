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
	if err == nil && len(weights) == 0 {
		weights, err = tensorfile.Checkpoint(files)
	}
	if err != nil {
		return nil, err
	}
	kept = append(kept, "config.json")
	b := &Base{Copies: map[string]folder.Content{}}
	for _, name := range kept {
		b.Copies[name] = folder.Copy(files, name)
	}
	if b.Digest, err = folder.Digest(ctx, files, slices.Concat(kept, weights)); err != nil {
		return nil, err
	}
	if b.Set, err = tensorfile.Open(files, weights...); err != nil {
		return nil, err
	}
	return b, nil
}

// Close also works on nil.
func (b *Base) Close() error {
	if b == nil {
		return nil
	}
	return b.Set.Close()
}
