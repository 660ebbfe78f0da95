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
	lock      *folder.Lock
	ledger    ledger
	committed map[string]savedFile // the files of the ledger on disk
}

// A ledger is the content of checkpoints.json.
type ledger struct {
	Identity  Identity             `json:"identity"`
	Positions map[string]position  `json:"positions"` // by the stage's name
	Files     map[string]savedFile `json:"files"`     // by key
}

type savedFile struct {
	Name string `json:"name"`
	folder.Sum
}

// OpenCheckpoints locks dir, which it makes if need be. It refuses checkpoints that
// are damaged or have another identity.
func OpenCheckpoints(ctx context.Context, dir string, id Identity) (*Checkpoints, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return nil, folder.WriteError(err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, folder.WriteError(err)
	}
	lock, err := folder.TryLock(filepath.Join(dir, lockFile))
	if errors.Is(err, folder.ErrLocked) {
		return nil, fmt.Errorf("%s: %w", dir, erc.ErrCheckpointsInUse)
	}
	if err != nil {
		return nil, folder.WriteError(err)
	}
	c := &Checkpoints{dir: dir, lock: lock}
	err = c.load(ctx, id)
	if ctx.Err() != nil {
		return nil, errors.Join(ctx.Err(), lock.Release())
	}
	if err != nil {
		err = fmt.Errorf("cannot resume from %s: %w. To start afresh, delete that folder", dir, err)
		return nil, errors.Join(err, lock.Release())
	}
	return c, nil
}

// load reads the ledger, or starts one, and checks its identity against id and its files against
// their sums. It then deletes any tensor files that the ledger does not list.
func (c *Checkpoints) load(ctx context.Context, id Identity) error {
	c.ledger = ledger{Positions: map[string]position{}, Files: map[string]savedFile{}}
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

// Content returns a [folder.Content] that copies key's file.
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

// position returns how far a stage has come.
func (c *Checkpoints) position(stage string) position { return c.ledger.Positions[stage] }

// setPosition records how far a stage has come. The next commit saves it.
func (c *Checkpoints) setPosition(stage string, p position) { c.ledger.Positions[stage] = p }

// drop removes key's file from the ledger. The next commit deletes the file.
func (c *Checkpoints) drop(key string) { delete(c.ledger.Files, key) }

// empty reports whether there is nothing to resume from.
func (c *Checkpoints) empty() bool { return len(c.committed) == 0 }

// stage writes a new file for key. A resumed run sees it only after the next commit.
func (c *Checkpoints) stage(ctx context.Context, key string, content folder.Content) error {
	name := "checkpoint-" + rand.Text()[:26] + ".safetensors"
	sum, err := folder.WriteFile(ctx, filepath.Join(c.dir, name), content)
	if err != nil {
		return err
	}
	c.ledger.Files[key] = savedFile{Name: name, Sum: sum}
	return c.sweep()
}

// commit replaces the ledger on disk, in one step.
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
	wanted := map[string]bool{}
	for _, f := range c.committed {
		wanted[f.Name] = true
	}
	for _, f := range c.ledger.Files {
		wanted[f.Name] = true
	}
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if wanted[entry.Name()] || !tensorFile.MatchString(entry.Name()) {
			continue
		}
		if err := os.Remove(filepath.Join(c.dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// Discard deletes the ledger, so that [Checkpoints.Close] removes the files. Call it once the model
// is saved.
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
	c.ledger.Files = nil // so that the sweep takes what was staged and never committed
	sweepErr := c.sweep()
	releaseErr := c.lock.Release()
	if c.empty() {
		// The draft seldom exists, and a folder that holds someone else's files must stay.
		_ = os.Remove(filepath.Join(c.dir, ledgerDraft))
		_ = os.Remove(c.dir)
	}
	return errors.Join(sweepErr, releaseErr)
}
