package dataset

import (
	"bytes"
	"io"
	"os"
)

// maxSnapshotMemory is the size from which a snapshot is kept in a temporary file.
const maxSnapshotMemory = 16 << 20

// snapshot returns r's bytes in a form that can be read twice. What is added to a file
// later is left out, so both readings see the same.
func snapshot(r io.Reader) (content *io.SectionReader, release func(), err error) {
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(f, 0, info.Size()), func() {}, nil
		}
	}
	start, err := io.ReadAll(io.LimitReader(r, maxSnapshotMemory))
	if err != nil {
		return nil, nil, err
	}
	if len(start) < maxSnapshotMemory {
		return io.NewSectionReader(bytes.NewReader(start), 0, int64(len(start))), func() {}, nil
	}
	return spool(io.MultiReader(bytes.NewReader(start), r))
}

// spool copies r to a private temporary file.
func spool(r io.Reader) (content *io.SectionReader, release func(), err error) {
	temporary, err := os.CreateTemp("", "erc-input-")
	if err != nil {
		return nil, nil, err
	}
	// Removing the open file now means that a killed process leaves nothing behind.
	// Windows refuses that, so release tries again.
	_ = os.Remove(temporary.Name())
	release = func() {
		_ = temporary.Close()
		_ = os.Remove(temporary.Name())
	}
	size, err := io.Copy(temporary, r)
	if err != nil {
		release()
		return nil, nil, err
	}
	return io.NewSectionReader(temporary, 0, size), release, nil
}
