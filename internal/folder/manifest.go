package folder

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// Format is the newest version of a model folder that this code reads, and the one that it
// writes. Format 2 added the manifest's digest, and the model's computation.
const Format = 2

const manifestFile = "erc.json"

// A manifest is the content of erc.json.
type manifest struct {
	Format int             `json:"format"`
	Model  json.RawMessage `json:"model"` // an erc.Info
	Files  map[string]Sum  `json:"files"`
	Digest string          `json:"digest,omitempty"` // of the fields above

	text []byte // the file as it was read
}

// newManifest describes a model and its files in the newest format.
func newManifest(info any, files map[string]Sum) (manifest, error) {
	var model strings.Builder
	if err := JSON(info)(&model); err != nil {
		return manifest{}, err
	}
	m := manifest{Format: Format, Model: json.RawMessage(model.String()), Files: files}
	digest, err := m.computeDigest()
	if err != nil {
		return manifest{}, err
	}
	m.Digest = digest
	return m, nil
}

// computeDigest returns the SHA-256 of the manifest as compact JSON, without its digest.
// Indenting the file differently therefore does no harm.
func (m manifest) computeDigest() (string, error) {
	m.Digest = ""
	text, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sha256.Sum256(text)), nil
}

// parseManifest reads a manifest of a known format, without checking it for edits.
func parseManifest(files fs.FS) (manifest, error) {
	text, err := fs.ReadFile(files, manifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{}, fmt.Errorf("%w: %w", ErrNotModel, err)
	}
	if err != nil {
		return manifest{}, err
	}
	m := manifest{text: text}
	err = json.Unmarshal(text, &m)
	if m.Format > Format { // tested before err, since a later format may change the other fields' types
		return manifest{}, fmt.Errorf("the folder has format %d and this erc reads up to %d: %w", m.Format, Format, ErrTooNew)
	}
	if err != nil {
		return manifest{}, fmt.Errorf("%s is damaged: %w", manifestFile, err)
	}
	if m.Format < 1 || len(m.Files) == 0 {
		return manifest{}, fmt.Errorf("%s is damaged: it lacks the format or the list of files", manifestFile)
	}
	return m, nil
}

// readManifest reads a manifest, and refuses one that shows signs of an edit.
func readManifest(files fs.FS) (manifest, error) {
	m, err := parseManifest(files)
	if err != nil {
		return manifest{}, err
	}
	if err := m.check(); err != nil {
		return manifest{}, fmt.Errorf("%s is damaged: %w; copy the folder again, or train again", manifestFile, err)
	}
	return m, nil
}

// check returns an error if the manifest does not match its digest, omits trainedOnFile, or lists a
// name that is not allowed. A manifest of format 1 need not have a digest.
func (m manifest) check() error {
	if m.Format >= 2 || m.Digest != "" {
		digest, err := m.computeDigest()
		if err != nil {
			return err
		}
		if digest != m.Digest {
			return errors.New("it has changed since it was saved")
		}
	}
	if _, ok := m.Files[trainedOnFile]; !ok {
		return fmt.Errorf("it does not list %s", trainedOnFile)
	}
	for _, name := range m.ownFiles() {
		if err := checkName(name); err != nil {
			return err
		}
	}
	return nil
}

// checkName returns an error unless a model may give this name to one of its own files. It must be
// a plain file name, and not one of the two that every folder has.
func checkName(name string) error {
	plain := name != "." && fs.ValidPath(name) && !strings.ContainsAny(name, `/\`)
	if !plain || name == manifestFile || name == trainedOnFile {
		return fmt.Errorf("a model's file cannot be called %q", name)
	}
	return nil
}

func (m manifest) decodeModel(info any) error {
	if err := json.Unmarshal(m.Model, info); err != nil {
		return fmt.Errorf("%s is damaged: %w", manifestFile, err)
	}
	return nil
}

// ownFiles returns the sorted names of the files that the model's kind wrote.
func (m manifest) ownFiles() []string {
	names := slices.Sorted(maps.Keys(m.Files))
	return slices.DeleteFunc(names, func(name string) bool { return name == trainedOnFile })
}

// name returns a short hash of the manifest's text. That identifies the model, since the text has
// its description and its files' checksums.
func (m manifest) name() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(m.text))
}
