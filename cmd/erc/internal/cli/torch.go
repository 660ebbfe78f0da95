//go:build libtorch

package cli

import (
	"github.com/erc/erc/backend/graph"
	"github.com/erc/erc/backend/torch"
)

func init() {
	libtorch.version = func() (string, error) { return torch.Version(), nil }
	libtorch.backend = func(e engineFlags) graph.Backend {
		return torch.Backend{Device: e.device, Threads: e.threads, Precision: torch.Precision(e.precision)}
	}
	libtorch.gpu = func() (device, about string, err error) {
		gpus, err := torch.GPUs()
		if len(gpus) > 0 {
			device, about = gpus[0].Device, gpus[0].String()
		}
		return device, about, err
	}
}
