//go:build cgo

package cli

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/onnx"
)

func init() {
	onnxRuntime.version = onnx.Backend{}.Version
	onnxRuntime.backend = func(device string, threads int) graph.Backend { return onnx.Backend{Device: device, Threads: threads} }
}
