// Package folder reads and writes model folders. A folder has a manifest, erc.json, and
// the files whose checksums the manifest lists.
package folder

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Package erc exports these errors, and says what each means.
var (
	ErrNotModel    = errors.New("not a model folder")
	ErrTooNew      = errors.New("upgrade erc")
	ErrModelExists = errors.New("already holds a model")
	ErrDestination = errors.New("cannot save a model")
)

// trainedOnFile holds sorted fingerprints, as little-endian uint64 values.
const trainedOnFile = "trained-on.bin"

// Stored describes a folder whose files have been verified. Info stands for erc.Info,
// which this package cannot import.
type Stored[Info any] struct {
	Format    int
	Info      Info
	Names     []string // of the kind's own files, sorted
	TrainedOn []uint64 // the sorted fingerprints of the training conversations
	Digest    string   // changes with anything in the folder
}

// Load verifies every file of a folder, and describes it.
func Load[Info any](ctx context.Context, files fs.FS) (Stored[Info], error) {
	if _, err := fs.Stat(files, readyDir+"/"+manifestFile); err == nil {
		return Stored[Info]{}, fmt.Errorf("a save has not finished; if it was stopped, move the files in %s up into the folder", readyDir)
	}
	m, err := readManifest(files)
	if err != nil {
		return Stored[Info]{}, err
	}
	stored := Stored[Info]{Format: m.Format, Names: m.ownFiles(), Digest: m.name()}
	if err := m.decodeModel(&stored.Info); err != nil {
		return Stored[Info]{}, err
	}
	if err := verifyAll(ctx, files, m.Files); err != nil {
		return Stored[Info]{}, err
	}
	stored.TrainedOn, err = TrainedOn(files)
	if err != nil {
		return Stored[Info]{}, err
	}
	return stored, nil
}

// Read is [Load] for a caller that wants only the model's description.
func Read[Info any](ctx context.Context, files fs.FS) (Info, error) {
	stored, err := Load[Info](ctx, files)
	return stored.Info, err
}

// verifyAll checks the files against their sums, several at a time.
func verifyAll(ctx context.Context, files fs.FS, sums map[string]Sum) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, sum := range sums {
		group.Go(func() error { return sum.Verify(ctx, files, name) })
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%w; copy the folder again, or train again", err)
	}
	return nil
}

// IsModel reports whether files has a manifest, sound or not.
func IsModel(files fs.FS) bool {
	_, err := fs.Stat(files, manifestFile)
	return err == nil
}

// List returns the sorted names of a model's files, without the two that every folder has.
func List(files fs.FS) ([]string, error) {
	m, err := readManifest(files)
	if err != nil {
		return nil, err
	}
	return m.ownFiles(), nil
}

// TrainedOn returns the sorted fingerprints of a model's training conversations.
func TrainedOn(files fs.FS) ([]uint64, error) {
	data, err := fs.ReadFile(files, trainedOnFile)
	if err != nil {
		return nil, err
	}
	fingerprints := make([]uint64, len(data)/8)
	used, err := binary.Decode(data, binary.LittleEndian, fingerprints)
	if err != nil {
		return nil, err
	}
	if used != len(data) || !slices.IsSorted(fingerprints) {
		return nil, fmt.Errorf("%s is damaged: it is not a sorted list of fingerprints", trainedOnFile)
	}
	return fingerprints, nil
}
