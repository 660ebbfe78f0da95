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

// library returns the first that exists of the places that [Backend.Library] lists.
func (b Backend) library() string {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("ERC_CACHE"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "erc"))
	var installed string
	for _, pattern := range []string{builtWith, cache + "/onnxruntime-*/lib/libonnxruntime.*", cache + "/onnxruntime-*/onnxruntime/capi/libonnxruntime.*"} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 && installed == "" {
			installed = found[len(found)-1]
		}
	}
	system := map[string]string{"windows": "onnxruntime.dll", "darwin": "libonnxruntime.dylib"}[runtime.GOOS]
	return cmp.Or(b.Library, os.Getenv("ONNXRUNTIME"), installed, system, "libonnxruntime.so")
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
