package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

func native() []*Set {
	set := &Set{"neon", 16, 0, floatPanelNEON, nil, rowKernels{addNEON, geluNEON, sigmoidNEON, softmaxNEON, layerNormNEON, quantiseNEON, mixNEON}}
	if cpu.ARM64.HasASIMDDP || runtime.GOOS == "darwin" { // every Mac has the dot product
		set.int8Panel = int8PanelNEON
	}
	return []*Set{set}
}
