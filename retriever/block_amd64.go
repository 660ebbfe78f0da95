package retriever

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 {
		nextBlock = nextBlockAVX2
	}
}

//go:noescape
func nextBlockAVX2(columns [][]byte, start, least int) (block int, mask uint64)
