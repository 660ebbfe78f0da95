//go:build libtorch

package torch

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/erc/erc/backend/graph"
)

func TestACardWithoutKernelsIsPassedOver(t *testing.T) {
	pascal := GPU{Device: "cuda:0", Name: "GTX 1080", generation: 6}
	volta := GPU{Device: "cuda:1", Name: "V100", generation: 7}
	wheel := func(d device) error {
		assert.Equal(t, device(0), d, "a newer card is not started just to list it")
		return errors.New("CUDA error: no kernel image is available for execution on the device")
	}

	gpus, err := usable([]GPU{pascal, volta}, wheel)
	require.NoError(t, err)
	assert.Equal(t, []GPU{volta}, gpus)

	gpus, err = usable([]GPU{pascal}, wheel)
	require.ErrorContains(t, err, "the GTX 1080 is older than Volta")
	assert.Equal(t, []GPU{pascal}, gpus, "the caller can say which card it passed over")

	gpus, err = usable([]GPU{pascal, volta}, func(device) error { return nil })
	require.NoError(t, err)
	assert.Len(t, gpus, 2, "another build of libtorch may have the kernels")
}

// The statuses are named as in the headers of cuBLAS and of cuDNN 8 and 9.
func TestEveryLibrarysOutOfMemoryIsRecognised(t *testing.T) {
	for _, message := range []string{
		"CUDA out of memory. Tried to allocate 2.00 GiB.",
		"CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
		"cuDNN error: CUDNN_STATUS_ALLOC_FAILED",
		"cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED\nException raised from",
		"cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED",
		"std::bad_alloc",
	} {
		require.ErrorIs(t, nativeError(message), graph.ErrOutOfMemory, message)
	}
	assert.NotErrorIs(t, nativeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR"), graph.ErrOutOfMemory)
}
