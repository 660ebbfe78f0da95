package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/tokenizer"
)

const configFile = "config.json"

// A repository is one model, on the hub and in the cache.
type repository struct {
	Config
	name     string
	root     string // its folder in the cache
	revision string // "main", until the hub has named that branch's commit
	check    Check
	progress Progress
	retries  bool // a request that finds the hub busy is made again
}

func newRepository(c Config, name string, check Check, progress Progress) *repository {
	if check == nil {
		check = func(fs.FS) error { return nil }
	}
	if progress == nil {
		progress = func(string, int64, int64) {}
	}
	root := filepath.Join(c.Cache, "models--"+strings.ReplaceAll(name, "/", "--"))
	return &repository{Config: c, name: name, root: root, revision: "main", check: check, progress: progress}
}

// snapshot is the cache's folder for the files of one commit.
func (r *repository) snapshot(commit string) string {
	return filepath.Join(r.root, "snapshots", commit)
}

// ref is the cache's file that names the latest commit.
func (r *repository) ref() string { return filepath.Join(r.root, "refs", "main") }

// cached returns the folder of the latest cached snapshot, and reports whether it has every file
// that a checkpoint needs.
func (r *repository) cached() (dir string, whole bool) {
	commit, err := os.ReadFile(r.ref())
	if err != nil {
		return "", false
	}
	dir = r.snapshot(strings.TrimSpace(string(commit)))
	return dir, statCheckpoint(os.DirFS(dir)) == nil
}

// use returns a cached snapshot, if it passes the check.
func (r *repository) use(dir string) (string, error) {
	if err := r.check(os.DirFS(dir)); err != nil {
		return "", fmt.Errorf("cannot use %s: %w", r.name, err)
	}
	return dir, nil
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// update brings the cache up to date with the model's latest commit, and returns that snapshot's
// folder. It runs the check before it downloads the weights.
func (r *repository) update(ctx context.Context) (dir string, err error) {
	config, err := r.describe(ctx, configFile)
	// The hub answers for a model that does not exist as it does for a private one.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDenied) {
		return "", fmt.Errorf("it is neither a folder nor a model that you can read at %s: %w", r.Endpoint, err)
	}
	if err != nil {
		return "", fmt.Errorf("it is not a folder, and asking the hub for it failed: %w", err)
	}
	if !commitID.MatchString(config.commit) {
		return "", fmt.Errorf("%s does not answer as a Hugging Face hub does: check HF_ENDPOINT", r.Endpoint)
	}
	r.revision = config.commit

	files := fetchingFS{ctx: ctx, repository: r}
	if err := r.check(files); err != nil {
		return "", err
	}
	if err := statCheckpoint(files); err != nil {
		return "", err
	}
	if err := r.saveRef(); err != nil {
		return "", folder.WriteError(err)
	}
	return r.snapshot(r.revision), nil
}

// saveRef records r.revision in the cache as the main branch's latest commit.
func (r *repository) saveRef() error {
	old, err := os.ReadFile(r.ref())
	if err == nil && string(old) == r.revision {
		return nil // so a read-only cache that is up to date needs no write
	}
	if err := os.MkdirAll(filepath.Dir(r.ref()), 0o777); err != nil {
		return err
	}
	return os.WriteFile(r.ref(), []byte(r.revision), 0o666)
}

// statCheckpoint returns an error unless files has a checkpoint's configuration, tokenizer and
// weights. On a [fetchingFS], looking them up downloads them.
func statCheckpoint(files fs.FS) error {
	tokenizerFiles, err := tokenizer.Files(files)
	if err != nil {
		return err
	}
	weights, err := tensorfile.Checkpoint(files)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat([]string{configFile}, tokenizerFiles, weights) {
		if _, err := fs.Stat(files, name); err != nil {
			return err
		}
	}
	return nil
}

// A fetchingFS is a snapshot that downloads a file when it is first opened.
type fetchingFS struct {
	ctx context.Context
	*repository
}

func (f fetchingFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("the checkpoint names %q, which is outside its folder", name)
	}
	path := filepath.Join(f.snapshot(f.revision), name)
	if _, err := os.Stat(path); err != nil {
		if err := f.download(f.ctx, name, path); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return os.Open(path)
}
