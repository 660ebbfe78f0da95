package train

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/erc/erc"
	"github.com/erc/erc/internal/folder"
	"github.com/erc/erc/internal/tensorfile"
)

const (
	ledgerFile  = "checkpoints.json"
	ledgerDraft = "checkpoints.draft"
	lockFile    = "checkpoints.lock"
)

// checkpointFormat changes when a run can no longer resume from older checkpoints.
const checkpointFormat = "1"

// tensorFile matches the names that Checkpoints gives its files. It deletes no others.
var tensorFile = regexp.MustCompile(`^checkpoint-[A-Z2-7]{26}\.safetensors$`)

// Checkpoints is a folder with the unfinished work of one run. Files are written
// under fresh names and count once the ledger lists them, so replacing the ledger
// is the one step between two consistent states.
type Checkpoints struct {
	dir       string
	lock      *flock.Flock
	ledger    ledger
	committed map[string]saved // the files of the ledger on disk
}

type ledger struct {
	Identity  Identity            `json:"identity"`
	Positions map[string]position `json:"positions"`
	Files     map[string]saved    `json:"files"`
}

type saved struct {
	Name string `json:"name"`
	folder.Sum
}

// An Identity is everything that decides a run's result, by name.
type Identity map[string]string

// Differences describes how id differs from an earlier identity, or is empty.
func (id Identity) Differences(earlier Identity) string {
	both := Identity{}
	maps.Copy(both, earlier)
	maps.Copy(both, id)
	var list []string
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if id[key] != earlier[key] {
			list = append(list, fmt.Sprintf("%s was %s and is now %s", key, earlier[key], id[key]))
		}
	}
	return strings.Join(list, "; ")
}

// OpenCheckpoints locks dir, which it makes if need be. It refuses checkpoints that
// are damaged or have another identity.
func OpenCheckpoints(ctx context.Context, dir string, id Identity) (*Checkpoints, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o777), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, folder.WriteError(err)
	}
	c := &Checkpoints{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	if locked, err := c.lock.TryLock(); err != nil {
		return nil, folder.WriteError(err)
	} else if !locked {
		return nil, fmt.Errorf("%s: %w", dir, erc.ErrCheckpointsInUse)
	}
	if err := c.load(ctx, id); ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), c.lock.Close())
	} else if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot resume from %s: %w. To start afresh, delete that folder", dir, err), c.lock.Close())
	}
	return c, nil
}

func (c *Checkpoints) load(ctx context.Context, id Identity) error {
	c.ledger = ledger{Positions: map[string]position{}, Files: map[string]saved{}}
	err := folder.ReadJSON(os.DirFS(c.dir), ledgerFile, &c.ledger)
	if errors.Is(err, fs.ErrNotExist) {
		c.ledger.Identity = id
	} else if err != nil {
		return err
	}
	if differences := id.Differences(c.ledger.Identity); differences != "" {
		return fmt.Errorf("it is from another run: %s", differences)
	}
	if c.ledger.Positions == nil || c.ledger.Files == nil {
		return fmt.Errorf("%s is damaged", ledgerFile)
	}
	for _, f := range c.ledger.Files {
		if err := f.Verify(ctx, os.DirFS(c.dir), f.Name); err != nil {
			return err
		}
	}
	c.committed = maps.Clone(c.ledger.Files)
	return c.sweep()
}

// Has reports whether there is a file for key.
func (c *Checkpoints) Has(key string) bool { return c.ledger.Files[key].Name != "" }

// Content copies key's file.
func (c *Checkpoints) Content(key string) folder.Content {
	return folder.Copy(os.DirFS(c.dir), c.ledger.Files[key].Name)
}

// Tensors opens key's file.
func (c *Checkpoints) Tensors(key string) (*tensorfile.Set, error) {
	return tensorfile.Open(os.DirFS(c.dir), c.ledger.Files[key].Name)
}

// Put saves a safetensors file for key.
func (c *Checkpoints) Put(ctx context.Context, key string, content folder.Content) error {
	if err := c.stage(ctx, key, content); err != nil {
		return err
	}
	return c.commit(ctx)
}

func (c *Checkpoints) positions() map[string]position { return c.ledger.Positions }
func (c *Checkpoints) drop(key string)                { delete(c.ledger.Files, key) }
func (c *Checkpoints) empty() bool                    { return len(c.committed) == 0 }

// stage writes a file that will count from the next commit.
func (c *Checkpoints) stage(ctx context.Context, key string, content folder.Content) error {
	name := "checkpoint-" + rand.Text()[:26] + ".safetensors"
	sum, err := folder.WriteFile(ctx, filepath.Join(c.dir, name), content)
	if err != nil {
		return err
	}
	c.ledger.Files[key] = saved{name, sum}
	return c.sweep()
}

func (c *Checkpoints) commit(ctx context.Context) error {
	draft := filepath.Join(c.dir, ledgerDraft)
	if _, err := folder.WriteFile(ctx, draft, folder.JSON(c.ledger)); err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(c.dir, ledgerFile)); err != nil {
		return err
	}
	c.committed = maps.Clone(c.ledger.Files)
	return c.sweep()
}

// sweep deletes the files that are neither committed nor staged.
func (c *Checkpoints) sweep() error {
	wanted := slices.AppendSeq(slices.Collect(maps.Values(c.committed)), maps.Values(c.ledger.Files))
	entries, err := os.ReadDir(c.dir)
	for _, e := range entries {
		if tensorFile.MatchString(e.Name()) && !slices.ContainsFunc(wanted, func(f saved) bool { return f.Name == e.Name() }) {
			err = errors.Join(err, os.Remove(filepath.Join(c.dir, e.Name())))
		}
	}
	return err
}

// Discard forgets the checkpoints, once the model is saved.
func (c *Checkpoints) Discard() error {
	if err := os.Remove(filepath.Join(c.dir, ledgerFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.committed = nil
	return nil
}

// Close unlocks the folder, and removes it if it holds nothing to resume from. It
// also works on nil.
func (c *Checkpoints) Close() error {
	if c == nil {
		return nil
	}
	c.ledger.Files = nil
	err := errors.Join(c.sweep(), c.lock.Close())
	if c.empty() {
		for _, name := range []string{ledgerDraft, lockFile, ""} {
			_ = os.Remove(filepath.Join(c.dir, name)) // a folder with someone else's files stays
		}
	}
	return err
}
