//go:build libtorch

package torch

// #cgo linux LDFLAGS: -ldl
// #include "native.h"
import "C"

import (
	"cmp"
	"context"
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

	generation int // the major number of its compute capability
}

// Two generations of cards.
const (
	volta  = 7
	ampere = 8
)

func (g GPU) String() string {
	return fmt.Sprintf("%s (%s, %.0f GiB, driver for CUDA %s)", g.Device, g.Name, float64(g.Memory)/(1<<30), g.Driver)
}

// GPUs lists the cards that can be used. If none can, the error says why, and the list has
// those that the driver finds.
func GPUs() ([]GPU, error) {
	gpus, err := installedGPUs()
	if err != nil {
		return gpus, err
	}
	return usable(gpus, func(d device) error { return d.do(context.Background(), runAKernel) })
}

// usable leaves out the cards that libtorch has no kernels for. PyTorch's wheel has none
// before Volta, though other builds do, so such a card is tried. Newer ones are not, since
// that would take memory on each.
func usable(gpus []GPU, try func(device) error) ([]GPU, error) {
	var working []GPU
	var failure error
	for i, g := range gpus {
		if g.generation < volta {
			if err := try(device(i)); err != nil {
				failure = fmt.Errorf("the %s is older than Volta, and this libtorch cannot compute on it (%w)", g.Name, err)
				continue
			}
		}
		working = append(working, g)
	}
	if len(working) == 0 {
		return gpus, failure
	}
	return working, nil
}

var errNoCUDA = errors.New("this libtorch was built without CUDA; `make build` installs one with it where it finds a driver")

// installedGPUs lists every card. The error says if the driver or libtorch's CUDA is lacking.
func installedGPUs() ([]GPU, error) {
	gpus, err := askDriver()
	if C.erc_has_cuda() != 0 {
		return gpus, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w, and %w", err, errNoCUDA)
	}
	return gpus, errNoCUDA
}

func askDriver() ([]GPU, error) {
	var count, version C.int
	if status := C.erc_count_gpus(&count, &version); status != 0 {
		return nil, driverError(status)
	}
	if count == 0 {
		return nil, driverError(noDevice)
	}
	var gpus []GPU
	for i := range count {
		var g C.erc_gpu
		if status := C.erc_describe_gpu(i, &g); status != 0 {
			return nil, driverError(status)
		}
		gpus = append(gpus, GPU{
			Device:     fmt.Sprint("cuda:", i),
			Name:       C.GoString(&g.name[0]),
			Memory:     int64(g.memory),
			Driver:     fmt.Sprintf("%d.%d", version/1000, version%1000/10),
			BF16:       g.generation >= ampere,
			generation: int(g.generation),
		})
	}
	return gpus, nil
}

const noDevice = 100 // CUDA_ERROR_NO_DEVICE

func driverError(status C.int) error {
	switch status {
	case C.ERC_NO_DRIVER:
		return errors.New("there is no NVIDIA driver")
	case noDevice:
		return errors.New("the NVIDIA driver finds no GPU")
	default:
		return fmt.Errorf("the NVIDIA driver fails with CUDA error %d; see what nvidia-smi says", status)
	}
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
	gpus, err := installedGPUs()
	if err != nil {
		return "", err
	}
	switch {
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
