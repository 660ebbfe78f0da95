// Package torch runs and trains programs on libtorch 2.10, through gotch.
//
// The package is empty unless it is built with cgo and the tag "libtorch". The
// module's scripts/libtorch.sh installs libtorch and sets the compiler's flags:
//
//	sh scripts/libtorch.sh go build -tags libtorch ./...
package torch
