//go:build libtorch

package cli

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
)

func init() {
	libtorch.version = func() (string, error) { return torch.Version(), nil }
	libtorch.backend = func(b backendFlags) graph.Backend {
		return torch.Backend{Device: b.device, Threads: b.threads, Precision: torch.Precision(b.precision)}
	}
	libtorch.firstGPU = func() (gpu, error) {
		cards, err := torch.GPUs()
		if len(cards) == 0 {
			return gpu{}, err
		}
		return gpu{device: cards[0].Device, description: cards[0].String()}, err
	}
}
