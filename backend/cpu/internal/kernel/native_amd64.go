package kernel

import "golang.org/x/sys/cpu"

// native returns the assembly kernel sets that this processor can run, fastest first.
func native() (sets []*Set) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	rows := rowKernels{
		add:       addAVX2,
		gelu:      geluAVX2,
		sigmoid:   sigmoidAVX2,
		softmax:   softmaxAVX2,
		layerNorm: layerNormAVX2,
		quantise:  quantiseAVX2,
		mix:       mixAVX2,
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI {
		sets = append(sets, &Set{Name: "avx512", width: 32, byteOffset: 128, floatPanel: floatPanelAVX512, int8Panel: int8PanelAVX512, rowKernels: rows})
	}
	return append(sets, &Set{Name: "avx2", width: 16, byteOffset: 128, floatPanel: floatPanelAVX2, int8Panel: int8PanelAVX2, rowKernels: rows})
}
