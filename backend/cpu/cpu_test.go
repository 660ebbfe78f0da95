package cpu

import (
	"testing"

	"github.com/erc/erc/backend/cpu/internal/kernel"
	"github.com/erc/erc/erctest"
)

func TestConformanceOfEveryKernelSet(t *testing.T) {
	for _, set := range kernel.Supported() {
		t.Run(set.Name, func(t *testing.T) { erctest.Backend(t, Backend{kernels: set}) })
	}
}
