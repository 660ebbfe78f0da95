package folder

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// readyDir is where a save in place keeps a finished draft while its files move out.
const readyDir = workPrefix + "ready"

// Save writes a model folder of files, a manifest that holds info, and the trainedOn fingerprints.
// It writes a draft and then moves it into place, so that a failure while writing leaves any old
// model whole. Saves to one target take turns. Only the owner can read the model, since it may hold
// training text.
func (t Target) Save(ctx context.Context, info any, trainedOn []uint64, files map[string]Content) (err error) {
	for name := range files {
		if err := checkName(name); err != nil {
			return err
		}
	}
	d, err := t.locate()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(d.path), 0o777); err != nil {
		return d.refuse(err)
	}
	lock, err := waitForLock(ctx, d.workPath("lock"))
	if err != nil {
		return WriteError(err)
	}
	defer func() { err = errors.Join(err, lock.Release()) }()

	if err := d.checkContents(); err != nil {
		return err
	}
	draft, err := d.newDraft()
	if err != nil {
		return WriteError(err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft)) }()
	if err := write(ctx, draft, info, trainedOn, files); err != nil {
		return err
	}

	// Writing can take minutes, in which someone may have put a file in the folder.
	if err := d.checkContents(); err != nil {
		return err
	}
	if d.inPlace {
		return d.replaceFiles(draft)
	}
	return d.replaceFolder(draft)
}

// newDraft makes an empty folder, and removes the drafts of killed saves. The caller holds
// the lock, so none of those is in use.
func (d destination) newDraft() (string, error) {
	dir, prefix := filepath.Split(d.workPath("draft-"))
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(dir, prefix)
}

// write fills an empty folder with a model.
func write(ctx context.Context, dir string, info any, trainedOn []uint64, files map[string]Content) error {
	fingerprints := slices.Compact(slices.Sorted(slices.Values(trainedOn)))
	all := map[string]Content{
		trainedOnFile: func(w io.Writer) error { return binary.Write(w, binary.LittleEndian, fingerprints) },
	}
	maps.Copy(all, files)

	sums := map[string]Sum{}
	for name, content := range all {
		sum, err := WriteFile(ctx, filepath.Join(dir, name), content)
		if err != nil {
			return err
		}
		sums[name] = sum
	}
	m, err := newManifest(info, sums)
	if err != nil {
		return err
	}
	_, err = WriteFile(ctx, filepath.Join(dir, manifestFile), JSON(m))
	return err
}

// replaceFolder moves the draft to the destination. Whatever was there ends up at draft.
func (d destination) replaceFolder(draft string) error {
	if _, err := os.Lstat(d.path); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(draft, d.path)
	}
	if err := exchange(draft, d.path); err == nil {
		return nil
	}
	// This file system has no atomic exchange. A crash here leaves the old model whole at aside.
	aside := d.workPath("old-" + strings.TrimPrefix(draft, d.workPath("draft-")))
	if err := os.Rename(d.path, aside); err != nil {
		return err
	}
	if err := os.Rename(draft, d.path); err != nil {
		return errors.Join(err, os.Rename(aside, d.path))
	}
	return os.Rename(aside, draft)
}

// replaceFiles moves the draft's files into a folder that cannot itself be moved. The draft
// first becomes readyDir, which no save deletes, so a crash from then on loses nothing.
func (d destination) replaceFiles(draft string) error {
	if err := d.moveReadyFiles(); err != nil { // those of an interrupted save
		return err
	}
	if err := os.Rename(draft, filepath.Join(d.path, readyDir)); err != nil {
		return err
	}
	return d.moveReadyFiles()
}

// moveReadyFiles replaces the folder's files with those in readyDir, if that exists. It can
// be run again after an interruption. The manifest moves last, so until then a mixture of
// old and new files fails its checksums.
func (d destination) moveReadyFiles() error {
	ready := filepath.Join(d.path, readyDir)
	m, err := readManifest(os.DirFS(ready))
	if errors.Is(err, ErrNotModel) {
		return os.RemoveAll(ready)
	}
	if err != nil {
		return err
	}
	for name := range d.modelFiles() {
		if _, kept := m.Files[name]; kept || name == manifestFile || checkName(name) != nil {
			continue
		}
		if err := os.Remove(filepath.Join(d.path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range append(m.ownFiles(), trainedOnFile, manifestFile) {
		from := filepath.Join(ready, name)
		// The folder is not erc's to make private, so the files are. Some volumes have no permissions.
		_ = os.Chmod(from, 0o600)
		if err := os.Rename(from, filepath.Join(d.path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Remove(ready)
}
