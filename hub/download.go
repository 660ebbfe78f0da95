package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/erc/erc/internal/folder"
)

// download puts a file among the cache's blobs, and links path to it.
func (r *repository) download(ctx context.Context, file, path string) error {
	f, err := r.describe(ctx, file)
	if err != nil {
		return err
	}
	blob := filepath.Join(r.root, "blobs", f.hash)
	lock := flock.New(filepath.Join(r.Cache, ".locks", filepath.Base(r.root), f.hash+".lock"), flock.SetPermissions(0o664))
	for _, p := range []string{blob, path, lock.Path()} {
		if err := os.MkdirAll(filepath.Dir(p), 0o777); err != nil {
			return folder.WriteError(err)
		}
	}
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	if _, err := os.Stat(blob); err != nil {
		if err := r.fetchBlob(ctx, file, f, blob); err != nil {
			return folder.WriteError(err)
		}
	}
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	if err := os.Symlink(target, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return os.Link(blob, path) // Windows may forbid symbolic links
	}
	return nil
}

// fetchBlob carries on for as long as each attempt brings more bytes.
func (r *repository) fetchBlob(ctx context.Context, file string, f remote, blob string) error {
	part, err := os.OpenFile(blob+".incomplete", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer part.Close()
	have, err := part.Seek(0, io.SeekEnd)
	for have < f.size && err == nil {
		before := have
		if have, err = r.transfer(ctx, file, f.size, part, have); have > before && ctx.Err() == nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	if err := f.verify(part); err != nil {
		return errors.Join(err, part.Close(), os.Remove(part.Name()))
	}
	if err := errors.Join(part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), blob)
}

// transfer makes one request for the rest of a file, and returns how much part then has.
func (r *repository) transfer(ctx context.Context, file string, size int64, part *os.File, have int64) (int64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(patience, cancel)
	defer watchdog.Stop()
	response, err := r.request(ctx, http.MethodGet, file, have)
	if err != nil {
		return have, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent {
		have = 0
	}
	for buffer := make([]byte, 1<<20); have < size; watchdog.Reset(patience) {
		n, readErr := response.Body.Read(buffer[:min(int64(len(buffer)), size-have)])
		if n, err = part.WriteAt(buffer[:n], have); err != nil {
			return have, err
		}
		if have += int64(n); r.progress != nil {
			r.progress(file, have, size)
		}
		if readErr != nil && have < size {
			return have, fmt.Errorf("the connection broke (%w): run the same command again to resume", readErr)
		}
	}
	return have, nil
}

func (f remote) verify(part *os.File) error {
	h := sha256.New()
	if len(f.hash) == 2*sha1.Size {
		h = sha1.New() // as Git hashes a file
		h.Write(fmt.Appendf(nil, "blob %d\x00", f.size))
	}
	if _, err := io.Copy(h, io.NewSectionReader(part, 0, 1<<62)); err != nil {
		return err
	}
	if hex.EncodeToString(h.Sum(nil)) != f.hash {
		return errors.New("its checksum is not the one that the hub gave, so it was deleted: run the same command again")
	}
	return nil
}
