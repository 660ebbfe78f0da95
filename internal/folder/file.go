package folder

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// A Sum detects a damaged file. It is no defence against a forger.
type Sum struct {
	Size   int64  `json:"size"`
	CRC32C uint32 `json:"crc32c"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A summer is a writer that keeps a Sum, until its context ends.
type summer struct {
	ctx context.Context
	Sum
}

func (s *summer) Write(p []byte) (int, error) {
	s.Size += int64(len(p))
	s.CRC32C = crc32.Update(s.CRC32C, castagnoli, p)
	return len(p), s.ctx.Err()
}

// SumOf returns the size and checksum of a file.
func SumOf(ctx context.Context, files fs.FS, name string) (Sum, error) {
	s := summer{ctx: ctx}
	err := Copy(files, name)(&s)
	return s.Sum, err
}

// Digest returns a short hash of the sizes and checksums of the named files, in their order.
func Digest(ctx context.Context, files fs.FS, names []string) (string, error) {
	h := sha256.New()
	for _, name := range names {
		sum, err := SumOf(ctx, files, name)
		if err != nil {
			return "", err
		}
		h.Write(fmt.Appendln(nil, sum))
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12]), nil
}

// Verify returns an error unless the file has this sum.
func (s Sum) Verify(ctx context.Context, files fs.FS, name string) error {
	found, err := SumOf(ctx, files, name)
	if err != nil {
		return err
	}
	if found != s {
		return fmt.Errorf("%s is damaged: its size or checksum differs from when it was saved", name)
	}
	return nil
}

// Content writes the bytes of a file.
type Content = func(io.Writer) error

// Copy returns a [Content] that copies the named file.
func Copy(files fs.FS, name string) Content {
	return func(w io.Writer) error {
		f, err := files.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		// Hiding the file's WriteTo method makes the copy use this larger buffer.
		_, err = io.CopyBuffer(w, struct{ io.Reader }{f}, make([]byte, 256<<10))
		return err
	}
}

// JSON returns a [Content] that writes v as indented JSON.
func JSON(v any) Content {
	return func(w io.Writer) error {
		e := json.NewEncoder(w)
		e.SetIndent("", "  ")
		e.SetEscapeHTML(false)
		return e.Encode(v)
	}
}

// ReadJSON decodes a file into v.
func ReadJSON(files fs.FS, name string, v any) error {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}

// WriteFile writes a file, syncs it to the disk and returns its size and checksum. If writing
// fails, it removes the file.
func WriteFile(ctx context.Context, path string, content Content) (Sum, error) {
	f, err := os.Create(path)
	if err != nil {
		return Sum{}, WriteError(err)
	}
	sum, err := fill(ctx, f, content)
	closeErr := f.Close()
	if err != nil || closeErr != nil {
		removeErr := os.Remove(path)
		return Sum{}, errors.Join(WriteError(errors.Join(err, closeErr)), removeErr)
	}
	return sum, nil
}

// fill writes content to f, syncs it to the disk, and returns the sum of what it wrote.
func fill(ctx context.Context, f *os.File, content Content) (Sum, error) {
	s := summer{ctx: ctx}
	w := bufio.NewWriter(io.MultiWriter(&s, f))
	if err := content(w); err != nil {
		return Sum{}, err
	}
	if err := w.Flush(); err != nil {
		return Sum{}, err
	}
	return s.Sum, f.Sync()
}

// WriteError adds the remedy to an error from the file system.
func WriteError(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%w; check that the disk has room and the folder is writable, then run the same command again", err)
	}
	return err
}
