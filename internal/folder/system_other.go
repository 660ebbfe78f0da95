//go:build !unix

package folder

import (
	"errors"
	"io/fs"
	"os"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

// isMountPoint reports whether dir is a mounted volume, which Windows shows as an irregular file.
func isMountPoint(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.Mode()&fs.ModeIrregular != 0
}
