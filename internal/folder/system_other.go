//go:build !unix

package folder

import (
	"errors"
	"io/fs"
	"os"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

// isMountPoint relies on Windows showing a mounted volume as an irregular file.
func isMountPoint(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.Mode()&fs.ModeIrregular != 0
}
