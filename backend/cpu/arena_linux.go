package cpu

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An arena holds packed weights. It uses huge pages, which are faster to stream from. It is
// outside Go's heap, because the collector lets garbage grow as large as the heap is.
type arena struct {
	mu     sync.Mutex
	chunks [][]byte
	spare  []byte
}

const (
	smallestInArena = 32 << 10 // bytes; anything smaller goes on the heap
	chunkSize       = 64 << 20
	hugePage        = 2 << 20
	cacheLine       = 64
)

// reserve returns that many zeroed float32 values, which are valid until free is called. They come
// from the heap if they are few, or if no more memory can be mapped.
func (a *arena) reserve(words int) []float32 {
	size := roundUp(4*words, cacheLine)
	if size < smallestInArena {
		return make([]float32, words)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.spare) < size {
		if err := a.grow(size); err != nil {
			return make([]float32, words)
		}
	}
	start := &a.spare[0]
	a.spare = a.spare[size:]
	return unsafe.Slice((*float32)(unsafe.Pointer(start)), words)
}

// grow maps a new chunk and makes it the spare memory: at least size bytes, aligned to a huge
// page.
func (a *arena) grow(size int) error {
	memory, err := unix.Mmap(-1, 0, max(chunkSize, size)+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // small pages also work
	a.chunks = append(a.chunks, memory)
	toHugePage := -uintptr(unsafe.Pointer(&memory[0])) % hugePage
	a.spare = memory[toHugePage:]
	return nil
}

func (a *arena) free() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, memory := range a.chunks {
		_ = unix.Munmap(memory) // fails only for what is not mapped
	}
	a.chunks = nil
	a.spare = nil
}
