// Package hub downloads checkpoints from Hugging Face into the cache that its own
// tools use, so that a model is fetched once for all of them.
//
// It honours HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN (or a saved login) and
// HF_HUB_OFFLINE. It is the only package of erc that uses the network.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/erc/erc/internal/tensorfile"
	"github.com/erc/erc/internal/tokenizer"
)

// Progress is told how many bytes of a file have arrived.
type Progress func(file string, done, total int64)

// Config says where models come from and where they go.
type Config struct {
	Endpoint string
	Cache    string
	Token    string
	Offline  bool // use the cache alone
}

// FromEnvironment returns the configuration that Hugging Face's tools would use.
func FromEnvironment() Config {
	user, _ := os.UserHomeDir()
	path := func(variable, otherwise string) string {
		value := cmp.Or(os.Getenv(variable), otherwise)
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			return filepath.Join(user, rest)
		}
		return value
	}
	home := path("HF_HOME", filepath.Join(path("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
	login, _ := os.ReadFile(path("HF_TOKEN_PATH", filepath.Join(home, "token")))
	return Config{
		Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		Cache:    path("HF_HUB_CACHE", filepath.Join(home, "hub")),
		Token:    strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(login))),
		Offline:  slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
	}
}

// Fetch is [Config.Fetch] with the environment's configuration.
func Fetch(ctx context.Context, name string, progress Progress) (dir string, err error) {
	return FromEnvironment().Fetch(ctx, name, progress)
}

var (
	modelName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	commitID  = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Fetch returns a folder with the configuration, tokenizer and weights of a model
// such as "facebook/bart-large". A name that is already a folder is returned as it
// is. Downloads resume and are verified, and if the hub cannot be reached a cached
// copy is used. progress may be nil.
func (c Config) Fetch(ctx context.Context, name string, progress Progress) (dir string, err error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return name, nil
	}
	if !modelName.MatchString(name) {
		return "", fmt.Errorf("%s is neither a folder nor a Hugging Face name such as facebook/bart-large", name)
	}
	r := &repository{Config: c, name: name, progress: progress}
	r.root = filepath.Join(c.Cache, "models--"+strings.ReplaceAll(name, "/", "--"))
	if c.Offline {
		if dir, err = r.cached(); err != nil {
			return "", fmt.Errorf("%s is not whole in %s, and HF_HUB_OFFLINE is set: unset it, or give a folder", name, c.Cache)
		}
		return dir, nil
	}
	if dir, err = r.update(ctx); err == nil || ctx.Err() != nil {
		return dir, ctx.Err()
	}
	if dir, cacheErr := r.cached(); cacheErr == nil {
		return dir, nil
	}
	return "", fmt.Errorf("download %s: %w", name, err)
}

// A repository is one model, on the hub and in the cache.
type repository struct {
	Config
	name, root string
	commit     string
	progress   Progress
}

func (r *repository) snapshot() string { return filepath.Join(r.root, "snapshots", r.commit) }
func (r *repository) ref() string      { return filepath.Join(r.root, "refs", "main") }

func (r *repository) cached() (string, error) {
	commit, err := os.ReadFile(r.ref())
	if err != nil {
		return "", err
	}
	r.commit = strings.TrimSpace(string(commit))
	return r.snapshot(), touchAll(os.DirFS(r.snapshot()))
}

func (r *repository) update(ctx context.Context) (string, error) {
	r.commit = "main"
	config, err := r.describe(ctx, "config.json")
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s has no such model: check the name, or give a folder", r.Endpoint)
	} else if err != nil {
		return "", err
	}
	if r.commit = config.commit; !commitID.MatchString(r.commit) {
		return "", fmt.Errorf("%s does not answer as a Hugging Face hub does: check HF_ENDPOINT", r.Endpoint)
	}
	if err := touchAll(fetchingFS{ctx, r}); err != nil {
		return "", err
	}
	// A read-only cache that is up to date needs no write.
	if old, _ := os.ReadFile(r.ref()); string(old) == r.commit {
		return r.snapshot(), nil
	}
	return r.snapshot(), errors.Join(os.MkdirAll(filepath.Dir(r.ref()), 0o777), os.WriteFile(r.ref(), []byte(r.commit), 0o666))
}

// touchAll looks up exactly the files that loading a checkpoint reads.
func touchAll(files fs.FS) error {
	names, err := tokenizer.Files(files)
	if err != nil {
		return err
	}
	weights, err := tensorfile.Checkpoint(files)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat([]string{"config.json"}, names, weights) {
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
	path := filepath.Join(f.snapshot(), name)
	if _, err := os.Stat(path); err != nil {
		if err := f.download(f.ctx, name, path); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return os.Open(path)
}
