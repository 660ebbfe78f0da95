//go:build cgo

package cli

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/onnx"
)

func init() {
	onnxRuntime.version = onnx.Backend{}.Version
	onnxRuntime.backend = func(e engineFlags) graph.Backend { return onnx.Backend{Device: e.device, Threads: e.threads} }
}
