package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// workPrefix starts the name of everything that erc keeps in or beside a folder while it works.
const workPrefix = ".erc-"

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
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	return path, nil
}

// A destination is a target that has been found on the disk.
type destination struct {
	Target
	path string
	// inPlace means that the folder exists and cannot be moved, as a container's volume
	// cannot. Saving then replaces its files, and not the folder itself.
	inPlace bool
}

// locate resolves the target's path, and decides whether to save in place. It does so for an
// existing folder that cannot be renamed: a root, a mount point, or one with an unwritable parent.
func (t Target) locate() (destination, error) {
	path, err := t.Path()
	if err != nil {
		return destination{}, err
	}
	d := destination{Target: t, path: path}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		parent := filepath.Dir(path)
		d.inPlace = parent == path || isMountPoint(path) || checkWritable(parent) != nil
	}
	return d, nil
}

// workPath returns the path of a save's working file, such as its lock or draft. That is inside the
// folder for a save in place, and otherwise beside it.
func (d destination) workPath(name string) string {
	if d.inPlace {
		return filepath.Join(d.path, workPrefix+name)
	}
	return filepath.Join(filepath.Dir(d.path), "."+filepath.Base(d.path)+workPrefix+name)
}

// CheckpointDir returns the default folder for the checkpoints of the model that will be
// saved here. For a mounted volume it is inside, where it outlasts a container.
func (t Target) CheckpointDir() (string, error) {
	d, err := t.locate()
	if err != nil {
		return "", err
	}
	if d.inPlace {
		return d.workPath("checkpoints"), nil
	}
	return d.path + ".checkpoints", nil
}

// Check returns an error if the target cannot be written, holds anything other than a model, or
// holds a model and Force is not set.
func (t Target) Check() error {
	d, err := t.locate()
	if err != nil {
		return err
	}
	if err := d.checkContents(); err != nil {
		return err
	}
	if err := checkWritable(nearestExisting(filepath.Dir(d.workPath("draft")))); err != nil {
		return d.refuse(err)
	}
	return nil
}

func (d destination) refuse(reason error) error {
	return fmt.Errorf("%w as %s: %w", ErrDestination, d.Dir, reason)
}

// checkContents returns an error unless the folder is missing, is empty, or holds only a model and
// Force is set.
func (d destination) checkContents() error {
	if _, err := os.Lstat(d.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, err := d.entriesToReplace()
	if err != nil {
		return d.refuse(err)
	}
	owned := d.modelFiles()
	if len(entries) == 0 && len(owned) == 0 {
		return nil
	}
	if len(owned) == 0 {
		return d.refuse(errors.New("it is neither empty nor a model that this erc reads, so it is never replaced"))
	}
	for _, entry := range entries {
		if entry.IsDir() || !owned[entry.Name()] {
			return d.refuse(fmt.Errorf("it holds %s, which is no part of the model there", entry.Name()))
		}
	}
	if !d.Force {
		return fmt.Errorf("%s %w", d.Dir, ErrModelExists)
	}
	return nil
}

// entriesToReplace lists the folder, without what a save in place leaves alone: erc's
// unfinished work, and the lost+found of a newly formatted volume.
func (d destination) entriesToReplace() ([]fs.DirEntry, error) {
	all, err := os.ReadDir(d.path)
	if err != nil {
		return nil, err
	}
	if !d.inPlace {
		return all, nil
	}
	var entries []fs.DirEntry
	for _, entry := range all {
		if !strings.HasPrefix(entry.Name(), workPrefix) && entry.Name() != "lost+found" {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// modelFiles returns the names that belong to the model in the folder, or to one whose save
// was interrupted while its files were moving in.
func (d destination) modelFiles() map[string]bool {
	owned := map[string]bool{}
	for _, dir := range []string{d.path, filepath.Join(d.path, readyDir)} {
		m, err := parseManifest(os.DirFS(dir))
		if err != nil {
			continue
		}
		owned[manifestFile] = true
		for name := range m.Files {
			owned[name] = true
		}
	}
	return owned
}

// nearestExisting returns path, or the nearest folder above it that exists.
func nearestExisting(path string) string {
	for path != filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}

// checkWritable returns an error if a folder cannot be made in dir. It makes and removes one, since
// permissions do not tell the whole story.
func checkWritable(dir string) error {
	probe, err := os.MkdirTemp(dir, workPrefix+"probe-")
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s cannot be written to: %w", dir, pathErr.Err)
	}
	if err != nil {
		return err
	}
	return os.Remove(probe)
}
