//go:build !linux

package folder

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }
