// Package hub downloads checkpoints from Hugging Face into the cache that its own
// tools use, so that a model is fetched once for all of them.
//
// It honours HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN (or a saved login),
// HF_HUB_DISABLE_IMPLICIT_TOKEN and HF_HUB_OFFLINE. It is the only package of erc that
// downloads anything.
package hub

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// Progress is told how many bytes of a file have arrived.
type Progress func(file string, done, total int64)

// Fetch is [Config.Fetch] with the environment's configuration.
func Fetch(ctx context.Context, name string, progress Progress) (dir string, err error) {
	return FromEnvironment().Fetch(ctx, name, progress)
}

// Fetch returns a folder with the configuration, tokenizer and weights of a model
// such as "facebook/bart-large". A name that is already a folder is returned as it is.
// progress may be nil.
//
// A model that erc cannot run is refused before its weights are downloaded. Downloads
// resume and are verified. If the hub cannot be reached, a cached copy is used.
func (c Config) Fetch(ctx context.Context, name string, progress Progress) (dir string, err error) {
	return c.FetchChecked(ctx, name, CheckKnown, progress)
}

// FetchChecked is [Config.Fetch] with a check of the caller's choice, such as [CheckBART].
// A nil check accepts any model. A name that is a folder is never checked.
func (c Config) FetchChecked(ctx context.Context, name string, check Check, progress Progress) (dir string, err error) {
	if isFolder(name) {
		return name, nil
	}
	if err := checkName(name); err != nil {
		return "", err
	}
	r := newRepository(c, name, check, progress)
	cached, isCached := r.cached()
	if c.Offline {
		if !isCached {
			return "", fmt.Errorf("%s is not whole in %s and is not a folder, and HF_HUB_OFFLINE is set: unset it, or give a folder", name, c.Cache)
		}
		return r.use(cached)
	}

	r.retries = !isCached // with a copy at hand, a busy hub is not worth waiting for
	dir, err = r.update(ctx)
	switch {
	case err == nil:
		return dir, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case isCached:
		return r.use(cached)
	default:
		return "", fmt.Errorf("download %s: %w", name, err)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

var modelName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// checkName returns an error unless name looks like a Hugging Face name and not a local path. That
// keeps a mistyped path, which may be private, from being sent to the hub.
func checkName(name string) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s is a file: give the model's folder, or a Hugging Face name", name)
	}
	if !modelName.MatchString(name) {
		return fmt.Errorf("%s is neither a folder nor a Hugging Face name, which has the form OWNER/MODEL", name)
	}
	parent, model, hasParent := strings.Cut(name, "/")
	if hasParent && isFolder(parent) {
		return fmt.Errorf("the folder %s has no folder %s: check the path, or run from elsewhere if %s is a Hugging Face name",
			parent, model, name)
	}
	return nil
}
