package folder

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// exchange swaps two folders in one step, on file systems that can.
func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// isMountPoint reports whether dir is a mount point. It asks Linux to move the folder's own "." up
// a level, which always fails, and with EXDEV only if that would cross mounts. Unlike comparing
// devices, this also finds a folder mounted from the same disk, as a container's volume can be.
func isMountPoint(dir string) bool {
	err := unix.Rename(dir+"/.", filepath.Dir(dir)+"/.")
	return errors.Is(err, unix.EXDEV)
}
