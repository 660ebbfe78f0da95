//go:build cgo

package onnx

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

// builtWith is the library that `make build` installed, set by the linker.
var builtWith string

// library returns the path of the shared library to load, in the order of preference that
// [Backend.Library] gives.
func (b Backend) library() string {
	return cmp.Or(b.Library, os.Getenv("ONNXRUNTIME"), installedLibrary(), systemLibrary())
}

// installedLibrary returns the path of the library that scripts/onnxruntime.sh installed, or "".
func installedLibrary() string {
	patterns := []string{
		builtWith,
		cacheFolder() + "/onnxruntime-*/lib/libonnxruntime.*",              // from conda-forge
		cacheFolder() + "/onnxruntime-*/onnxruntime/capi/libonnxruntime.*", // from the wheel
	}
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return found[len(found)-1]
		}
	}
	return ""
}

// cacheFolder returns erc's cache folder, by the same rules as scripts/install.sh.
func cacheFolder() string {
	if dir := os.Getenv("ERC_CACHE"); dir != "" {
		return dir
	}
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "erc")
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".cache", "erc")
}

func systemLibrary() string {
	switch runtime.GOOS {
	case "windows":
		return "onnxruntime.dll"
	case "darwin":
		return "libonnxruntime.dylib"
	default:
		return "libonnxruntime.so"
	}
}

// starting guards the environment, which is one for the process and is never destroyed.
var starting sync.Mutex

// Version loads the library, if the process has none yet, and returns its version.
func (b Backend) Version() (string, error) {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return ort.GetVersion(), nil
	}
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return "", err
	}
	library := b.library()
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		cause := fmt.Errorf("cannot load ONNX Runtime from %s (%w)", library, err)
		if strings.Contains(err.Error(), "ORT API base") {
			cause = fmt.Errorf("the ONNX Runtime in %s is too old", library)
		}
		return "", fmt.Errorf("onnx: %w: run `sh scripts/onnxruntime.sh` in erc's source folder, or set ONNXRUNTIME to version 1.24 or later", cause)
	}
	return ort.GetVersion(), ort.DisableTelemetry()
}
