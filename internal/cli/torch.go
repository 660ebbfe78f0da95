//go:build libtorch

package cli

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
)

func init() {
	libtorch.version = func() (string, error) { return torch.Version(), nil }
	libtorch.backend = func(device string, threads int) graph.Backend { return torch.Backend{Device: device, Threads: threads} }
}
