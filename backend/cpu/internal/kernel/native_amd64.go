package kernel

import "golang.org/x/sys/cpu"

func native() (sets []*Set) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	rows := rowKernels{addAVX2, geluAVX2, sigmoidAVX2, softmaxAVX2, layerNormAVX2, quantiseAVX2, mixAVX2}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI {
		sets = append(sets, &Set{"avx512", 32, 128, floatPanelAVX512, int8PanelAVX512, rows})
	}
	return append(sets, &Set{"avx2", 16, 128, floatPanelAVX2, int8PanelAVX2, rows})
}
