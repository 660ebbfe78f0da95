package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked is returned by [TryLock] if someone else has the lock.
var ErrLocked = errors.New("locked")

// A Lock keeps other goroutines and processes out. The system frees it if its holder dies.
type Lock struct{ file *flock.Flock }

// TryLock locks the file at path, creating it if need be. It does not wait: if someone else has the
// lock, it returns [ErrLocked].
func TryLock(path string) (*Lock, error) {
	for {
		file := flock.New(path)
		locked, err := file.TryLock()
		if err != nil {
			return nil, err
		}
		if !locked {
			return nil, ErrLocked
		}
		// The last holder may have deleted the file after this call opened it. A lock on a
		// deleted file keeps nobody out, so the call must then start again.
		current, err := isStillAt(file, path)
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		if current {
			return &Lock{file: file}, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// isStillAt reports whether path still names the locked file, which may have been deleted or
// replaced.
func isStillAt(file *flock.Flock, path string) (bool, error) {
	held, err := file.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return os.SameFile(held, named), nil
}

// waitForLock takes the lock at path once it is free.
func waitForLock(ctx context.Context, path string) (*Lock, error) {
	const retryAfter = 20 * time.Millisecond
	for {
		lock, err := TryLock(path)
		if !errors.Is(err, ErrLocked) {
			return lock, err
		}
		select {
		case <-time.After(retryAfter):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Release frees the lock and deletes its file.
func (l *Lock) Release() error {
	removeErr := os.Remove(l.file.Path())
	if err := l.file.Close(); err != nil {
		return err
	}
	if removeErr != nil {
		// Windows deletes a file only once nobody has it open. One that stays does no harm.
		_ = os.Remove(l.file.Path())
	}
	return nil
}
