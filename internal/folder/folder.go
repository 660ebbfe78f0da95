// Package folder reads and writes model folders: a manifest, and the files whose
// checksums it lists.
package folder

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Format is the newest version of a model folder that this code reads, and the one
// that it writes.
const Format = 1

const (
	manifestFile  = "erc.json"
	trainedOnFile = "trained-on.bin" // sorted little-endian uint64 fingerprints
)

// A manifest's Model is an erc.Info; that package imports this one.
type manifest[Info any] struct {
	Format int            `json:"format"`
	Model  Info           `json:"model"`
	Files  map[string]Sum `json:"files"`
}

func readManifest[Info any](files fs.FS) (m manifest[Info], err error) {
	err = ReadJSON(files, manifestFile, &m)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return m, fmt.Errorf("not a model folder, as `erc train --out` makes: %w", err)
	case m.Format > Format:
		return m, fmt.Errorf("the folder has format %d and this erc reads up to %d: upgrade erc", m.Format, Format)
	case err == nil && (m.Format < 1 || len(m.Files) == 0):
		return m, fmt.Errorf("%s is damaged: it lacks the format or the list of files", manifestFile)
	}
	return m, err
}

// Read verifies every file, and returns the model's description.
func Read[Info any](ctx context.Context, files fs.FS) (info Info, err error) {
	m, err := readManifest[Info](files)
	if err != nil {
		return info, err
	}
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for name, sum := range m.Files {
		g.Go(func() error { return sum.Verify(ctx, files, name) })
	}
	if err := g.Wait(); ctx.Err() != nil {
		return info, ctx.Err()
	} else if err != nil {
		return info, fmt.Errorf("%w; copy the folder again, or train again", err)
	}
	return m.Model, nil
}

// IsModel reports whether files has a manifest, sound or not.
func IsModel(files fs.FS) bool {
	_, err := fs.Stat(files, manifestFile)
	return err == nil
}

// ManifestDigest names a model by its description and its files' checksums.
func ManifestDigest(files fs.FS) (string, error) {
	manifest, err := fs.ReadFile(files, manifestFile)
	return fmt.Sprintf("%.12x", sha256.Sum256(manifest)), err
}

// List returns the sorted names of a model's files, without the two that every folder has.
func List(files fs.FS) ([]string, error) {
	m, err := readManifest[any](files)
	delete(m.Files, trainedOnFile)
	return slices.Sorted(maps.Keys(m.Files)), err
}

// TrainedOn returns the sorted fingerprints of a model's training conversations.
func TrainedOn(files fs.FS) ([]uint64, error) {
	data, err := fs.ReadFile(files, trainedOnFile)
	if err != nil {
		return nil, err
	}
	fingerprints := make([]uint64, len(data)/8)
	_, err = binary.Decode(data, binary.LittleEndian, fingerprints)
	return fingerprints, err
}
