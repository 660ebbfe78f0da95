//go:build libtorch

package torch

// #cgo linux LDFLAGS: -ldl
// #include "native.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
)

// A GPU is a card as NVIDIA's driver describes it.
type GPU struct {
	Device string // for [Backend]
	Name   string
	Memory int64  // in bytes
	Driver string // the newest version of CUDA that it serves
	BF16   bool   // and TF32 too: the card is an Ampere or later
}

func (g GPU) String() string {
	return fmt.Sprintf("%s (%s, %.0f GiB, driver for CUDA %s)", g.Device, g.Name, float64(g.Memory)/(1<<30), g.Driver)
}

// GPUs lists the cards. The error says why none can be used, even if there are some.
func GPUs() ([]GPU, error) {
	gpus, err := askDriver()
	if C.erc_has_cuda() == 0 {
		cpuOnly := errors.New("this libtorch was built without CUDA; `make build` installs one with it where it finds a driver")
		if err != nil {
			return nil, fmt.Errorf("%w, and %w", err, cpuOnly)
		}
		return gpus, cpuOnly
	}
	return gpus, err
}

func askDriver() (gpus []GPU, _ error) {
	const noDevice = 100
	var count, version C.int
	status := C.erc_count_gpus(&count, &version)
	for i := C.int(0); i < count && status == 0; i++ {
		var g C.erc_gpu
		status = C.erc_describe_gpu(i, &g)
		gpus = append(gpus, GPU{
			Device: fmt.Sprint("cuda:", i), Name: C.GoString(&g.name[0]), Memory: int64(g.memory),
			Driver: fmt.Sprintf("%d.%d", version/1000, version%1000/10), BF16: g.generation >= 8,
		})
	}
	switch {
	case status == C.ERC_NO_DRIVER:
		return nil, errors.New("there is no NVIDIA driver")
	case status == noDevice || status == 0 && count == 0:
		return nil, errors.New("the NVIDIA driver finds no GPU")
	case status != 0:
		return nil, fmt.Errorf("the NVIDIA driver fails with CUDA error %d; see what nvidia-smi says", status)
	}
	return gpus, nil
}

// A Precision is the arithmetic of matrix products. Saved weights are float32 under all.
type Precision string

// The precisions.
const (
	Float32 Precision = "float32"
	TF32    Precision = "tf32" // float32 with shorter fractions inside products; for a GPU only
	BF16    Precision = "bf16" // for linear layers, GELU and attention; all else is as under TF32
)

// precision returns what a device is to use, if it can be used at all.
func (d device) precision(asked Precision) (Precision, error) {
	if asked != "" && asked != Float32 && asked != TF32 && asked != BF16 {
		return "", fmt.Errorf("unknown precision %q: use float32, tf32 or bf16", asked)
	}
	if !d.isGPU() {
		if asked == TF32 {
			return "", errors.New("only a GPU has tf32")
		}
		return cmp.Or(asked, Float32), nil
	}
	switch gpus, err := GPUs(); {
	case err != nil:
		return "", err
	case int(d) >= len(gpus):
		return "", fmt.Errorf("the GPUs are %v", gpus)
	case gpus[d].BF16:
		return cmp.Or(asked, BF16), nil
	case asked == "" || asked == Float32:
		return Float32, nil
	default:
		return "", fmt.Errorf("the %s has no %s: use float32", gpus[d].Name, asked)
	}
}
