package folder

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Target is where a model folder will be saved.
type Target struct {
	Dir   string
	Force bool // replace a model that is there
}

// Path returns the folder's absolute path, with links followed if it exists.
func (t Target) Path() (string, error) {
	if t.Dir == "" {
		return "", errors.New("no folder was named to save the model in")
	}
	path, err := filepath.Abs(t.Dir)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	return path, err
}

// Check returns an error if saving would destroy anything but a model, or a model
// without Force.
func (t Target) Check() error {
	path, err := t.Path()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return fmt.Errorf("%w as %s: %w", ErrDestination, t.Dir, err)
	}
	if len(entries) == 0 {
		return nil
	}
	m, err := parseManifest(os.DirFS(path))
	if err != nil {
		return fmt.Errorf("%w as %s: it is neither empty nor a model that this erc reads, so it is never replaced", ErrDestination, t.Dir)
	}
	for _, e := range entries {
		if _, listed := m.Files[e.Name()]; !listed && e.Name() != manifestFile || e.IsDir() {
			return fmt.Errorf("%w as %s: it holds %s, which is no part of the model there", ErrDestination, t.Dir, e.Name())
		}
	}
	if !t.Force {
		return fmt.Errorf("%s %w", t.Dir, ErrModelExists)
	}
	return nil
}

// Save writes a folder beside the target and then moves it into place, so that an
// interruption leaves any old model whole. Only its owner can enter the folder,
// since models hold training text.
func (t Target) Save(ctx context.Context, info any, trainedOn []uint64, files map[string]Content) (err error) {
	path, err := t.Path()
	if err != nil {
		return err
	}
	draft, err := newDraft(path)
	if err != nil {
		return WriteError(err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft)) }()

	for name := range files {
		if err := checkName(name); err != nil {
			return err
		}
	}
	files = maps.Collect(maps.All(files))
	files[trainedOnFile] = func(w io.Writer) error {
		return binary.Write(w, binary.LittleEndian, slices.Compact(slices.Sorted(slices.Values(trainedOn))))
	}
	sums := map[string]Sum{}
	for name, content := range files {
		if sums[name], err = WriteFile(ctx, filepath.Join(draft, name), content); err != nil {
			return err
		}
	}
	m, err := newManifest(info, sums)
	if err != nil {
		return err
	}
	if _, err := WriteFile(ctx, filepath.Join(draft, manifestFile), JSON(m)); err != nil {
		return err
	}
	if err := t.Check(); err != nil {
		return err
	}
	return replace(draft, path)
}

// newDraft makes an empty folder beside path, and removes those of killed saves.
func newDraft(path string) (string, error) {
	parent, prefix := filepath.Dir(path), "."+filepath.Base(path)+".erc-draft-"
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	siblings, err := os.ReadDir(parent)
	for _, e := range siblings {
		if strings.HasPrefix(e.Name(), prefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(parent, e.Name())))
		}
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, prefix)
}

// replace moves draft to path. Whatever was at path ends up at draft.
func replace(draft, path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(draft, path)
	}
	if exchange(draft, path) == nil {
		return nil
	}
	// With no atomic exchange, a crash here leaves the old model whole under this name.
	aside := strings.Replace(filepath.Base(draft), ".erc-draft-", ".erc-old-", 1)
	aside = filepath.Join(filepath.Dir(draft), aside)
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return os.Rename(aside, draft)
}
