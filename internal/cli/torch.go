//go:build libtorch

package cli

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
)

func init() {
	libtorch.version = torch.Version()
	libtorch.backend = func(device string, threads int) graph.TrainingBackend {
		return torch.Backend{Device: device, Threads: threads}
	}
}
