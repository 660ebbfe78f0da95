//go:build unix

package kernel

import (
	"os"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// fence returns n values that start or end at a page whose use is a fault.
func fence(t *rapid.T, n int, atEnd bool) []float32 {
	page := os.Getpagesize()
	size := (4*n/page + 1) * page
	memory, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(memory)) })
	usable := memory[page : page+size]
	require.NoError(t, unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE))
	if atEnd {
		usable = usable[size-4*n:]
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&usable[0])), n)
}
