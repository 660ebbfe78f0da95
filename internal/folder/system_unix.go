//go:build unix && !linux

package folder

import (
	"errors"
	"path/filepath"
	"syscall"
)

func exchange(_, _ string) error { return errors.ErrUnsupported }

// isMountPoint reports whether a folder is on another device than its parent.
func isMountPoint(dir string) bool {
	var own, parent syscall.Stat_t
	if err := syscall.Stat(dir, &own); err != nil {
		return false
	}
	if err := syscall.Stat(filepath.Dir(dir), &parent); err != nil {
		return false
	}
	return own.Dev != parent.Dev
}
