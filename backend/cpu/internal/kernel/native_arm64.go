package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// native returns the NEON kernel set, which has int8 only if the processor has the dot product
// instructions.
func native() []*Set {
	rows := rowKernels{
		add:       addNEON,
		gelu:      geluNEON,
		sigmoid:   sigmoidNEON,
		softmax:   softmaxNEON,
		layerNorm: layerNormNEON,
		quantise:  quantiseNEON,
		mix:       mixNEON,
	}
	set := &Set{Name: "neon", width: 16, floatPanel: floatPanelNEON, rowKernels: rows}
	if cpu.ARM64.HasASIMDDP || runtime.GOOS == "darwin" { // every Mac has the dot product
		set.int8Panel = int8PanelNEON
	}
	return []*Set{set}
}
