package erc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/erc/erc/internal/folder"
)

// A Folder is everything that a model folder holds.
type Folder struct {
	Info Info
	// Files has a function that writes each of the kind's own files. A name has no slash.
	Files map[string]func(io.Writer) error
	// TrainedOn has the [Conversation.Fingerprint] of each training conversation.
	TrainedOn []uint64
}

// Save writes the folder at dir, where [Open] can open it. A failure while writing leaves
// any old model whole, and saves to one place take turns. A model that is already there is
// replaced only if force is set, and nothing else is ever replaced.
func (f Folder) Save(ctx context.Context, dir string, force bool) error {
	if err := f.Info.check(); err != nil {
		return fmt.Errorf("cannot save %s: %w", dir, err)
	}
	target := folder.Target{Dir: dir, Force: force}
	return target.Save(ctx, f.Info, f.TrainedOn, f.Files)
}

// CheckSave returns the error that [Folder.Save] would give for this destination, such as
// [ErrModelExists] or [ErrDestination]. Call it before long work.
func CheckSave(dir string, force bool) error {
	return folder.Target{Dir: dir, Force: force}.Check()
}

// ReadFolder verifies the model folder at the root of files, without loading the model.
// The result's Files copy from there, so it can be changed and saved elsewhere.
func ReadFolder(ctx context.Context, files fs.FS) (Folder, error) {
	stored, err := readStored(ctx, files)
	if err != nil {
		return Folder{}, err
	}
	f := Folder{Info: stored.Info, Files: map[string]func(io.Writer) error{}, TrainedOn: stored.TrainedOn}
	for _, name := range stored.Names {
		f.Files[name] = folder.Copy(files, name)
	}
	return f, nil
}

// readStored verifies a folder that erc wrote, or one that a registered kind recognises.
func readStored(ctx context.Context, files fs.FS) (folder.Stored[Info], error) {
	var none folder.Stored[Info]
	stored, err := folder.Load[Info](ctx, files)
	if errors.Is(err, ErrNotModel) {
		return recognise(ctx, files, err)
	}
	if err != nil {
		return none, err
	}
	if err := stored.Info.check(); err != nil {
		return none, fmt.Errorf("erc.json is damaged: %w", err)
	}
	version := stored.Info.Computation.Version
	if stored.Format == 1 && version != 0 {
		return none, errors.New("erc.json is damaged: format 1 records no computation")
	}
	if kind, ok := LookupKind(stored.Info.Kind); ok && version > kind.Version {
		return none, fmt.Errorf("the model is version %d of %s, and this erc knows up to version %d: %w",
			version, kind.Name, kind.Version, ErrTooNew)
	}
	return stored, nil
}

// recognise offers a folder without erc.json to each kind. If none takes it, the error is notModel.
func recognise(ctx context.Context, files fs.FS, notModel error) (folder.Stored[Info], error) {
	var none folder.Stored[Info]
	for _, kind := range sortedKinds() {
		if kind.Recognise == nil {
			continue
		}
		info, names, err := kind.Recognise(ctx, files)
		if errors.Is(err, ErrNotModel) {
			continue
		}
		if err != nil {
			return none, err
		}
		info.Kind = kind.Name
		if err := info.check(); err != nil {
			return none, err
		}
		digest, err := folder.Digest(ctx, files, names)
		if err != nil {
			return none, err
		}
		return folder.Stored[Info]{Info: info, Names: names, Digest: digest}, nil
	}
	return none, notModel
}
