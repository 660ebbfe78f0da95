package graph

import (
	"fmt"
	"strconv"
	"strings"
)

// CPU is what [ParseDevice] returns for the processor; GPUs count from 0.
const CPU = -1

// GPUBatchTokens is the size of a batch that keeps a GPU busy between kernel launches.
const GPUBatchTokens = 8192

// ParseDevice returns the GPU's index for "cuda" or "cuda:N", and [CPU] for "cpu" or "".
func ParseDevice(name string) (int, error) {
	switch name {
	case "", "cpu":
		return CPU, nil
	case "cuda":
		return 0, nil
	}
	if number, ok := strings.CutPrefix(name, "cuda:"); ok {
		if n, err := strconv.ParseUint(number, 10, 7); err == nil {
			return int(n), nil
		}
	}
	return 0, fmt.Errorf("unknown device %q: use cpu, cuda or cuda:N", name)
}
