//go:build cgo

package cli

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/onnx"
)

func init() {
	onnxRuntime.version = onnx.Backend{}.Version
	onnxRuntime.backend = func(b backendFlags) graph.Backend {
		return onnx.Backend{Device: b.device, Threads: b.threads}
	}
}
