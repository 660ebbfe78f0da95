package cpu

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An arena holds packed weights on huge pages, which they stream from faster, and outside
// Go's heap, whose garbage would otherwise grow as large as they are.
type arena struct {
	mu     sync.Mutex
	chunks [][]byte
	spare  []byte
}

func (a *arena) reserve(words int) []float32 {
	const least, chunk, hugePage, line = 32 << 10, 64 << 20, 2 << 20, 64
	size := roundUp(4*words, line)
	if size < least {
		return make([]float32, words)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.spare) < size {
		memory, err := unix.Mmap(-1, 0, max(chunk, size)+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err != nil {
			return make([]float32, words)
		}
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // small pages do too
		a.chunks, a.spare = append(a.chunks, memory), memory[-uintptr(unsafe.Pointer(&memory[0]))%hugePage:]
	}
	start := &a.spare[0]
	a.spare = a.spare[size:]
	return unsafe.Slice((*float32)(unsafe.Pointer(start)), words)
}

func (a *arena) free() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, memory := range a.chunks {
		_ = unix.Munmap(memory) // fails only for what is not mapped
	}
	a.chunks, a.spare = nil, nil
}
