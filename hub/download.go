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
func (r *repository) download(ctx context.Context, name, path string) error {
	file, err := r.describe(ctx, name)
	if err != nil {
		return err
	}
	blob := filepath.Join(r.root, "blobs", file.hash)
	lockPath := filepath.Join(r.Cache, ".locks", filepath.Base(r.root), file.hash+".lock")
	for _, p := range []string{blob, path, lockPath} {
		if err := os.MkdirAll(filepath.Dir(p), 0o777); err != nil {
			return folder.WriteError(err)
		}
	}
	// Hugging Face's own tools take the same lock.
	lock := flock.New(lockPath, flock.SetPermissions(0o664))
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	if _, err := os.Stat(blob); err != nil {
		if err := r.fetchBlob(ctx, file, blob); err != nil {
			return folder.WriteError(err)
		}
	}
	return link(blob, path)
}

// link makes path a relative symbolic link to blob, or failing that a hard link. A path that
// already exists is left alone.
func link(blob, path string) error {
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	err = os.Symlink(target, path)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Link(blob, path) // Windows may forbid symbolic links
}

// fetchBlob downloads a file to the path blob, by way of a partial file that a later call can
// resume. It renames the partial file if its checksum matches, and deletes it if not.
func (r *repository) fetchBlob(ctx context.Context, file remoteFile, blob string) error {
	partial, err := os.OpenFile(blob+".incomplete", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer partial.Close()
	if err := r.complete(ctx, file, partial); err != nil {
		return err
	}
	sound, err := file.matches(partial)
	if err != nil {
		return err
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	if err := partial.Close(); err != nil {
		return err
	}
	if sound {
		return os.Rename(partial.Name(), blob)
	}
	if err := os.Remove(partial.Name()); err != nil {
		return err
	}
	return errors.New("its checksum is not the one that the hub gave, so it was deleted: run the same command again")
}

// complete downloads what a partial file lacks. After a broken connection it carries on,
// for as long as each attempt brings more bytes.
func (r *repository) complete(ctx context.Context, file remoteFile, partial *os.File) error {
	have, err := partial.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	for have < file.size {
		before := have
		have, err = r.transfer(ctx, file, partial, have)
		if err != nil && (have <= before || ctx.Err() != nil) {
			return err
		}
	}
	return nil
}

// transfer makes one request for a file's bytes from offset have, and writes them to partial. It
// returns the offset that it reached, even with an error.
func (r *repository) transfer(ctx context.Context, file remoteFile, partial *os.File, have int64) (int64, error) {
	response, err := r.request(ctx, http.MethodGet, file.name, have)
	if err != nil {
		return have, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent {
		have = 0 // the server sends the whole file
	}
	body := io.LimitReader(response.Body, file.size-have)
	buffer := make([]byte, 1<<20)
	for have < file.size {
		n, readErr := body.Read(buffer)
		if _, err := partial.WriteAt(buffer[:n], have); err != nil {
			return have, err
		}
		have += int64(n)
		r.progress(file.name, have, file.size)
		if readErr != nil && have < file.size {
			return have, fmt.Errorf("the connection broke (%w): run the same command again to resume", readErr)
		}
	}
	return have, nil
}

// matches reports whether content has the checksum that the hub gave.
func (f remoteFile) matches(content io.ReadSeeker) (bool, error) {
	hash := sha256.New()
	if len(f.hash) == hex.EncodedLen(sha1.Size) {
		hash = sha1.New()
		hash.Write(fmt.Appendf(nil, "blob %d\x00", f.size)) // as Git hashes a file
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return false, err
	}
	if _, err := io.Copy(hash, content); err != nil {
		return false, err
	}
	return hex.EncodeToString(hash.Sum(nil)) == f.hash, nil
}
