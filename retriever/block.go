package retriever

import "encoding/binary"

// nextBlockGo finds the first block, from document start on, in which some document's ceilings sum
// to least or more over the columns. It returns the index of the block's first document, and a mask
// with a bit for each document that qualifies. The mask is 0 if there is no such block. For speed
// it adds eight documents at a time, as the bytes of a uint64.
func nextBlockGo(columns [][]byte, start, least int) (block int, mask uint64) {
	const (
		lowBits  = 0x0101010101010101
		highBits = 0x8080808080808080
		gather   = 0x0002040810204081 // a product with this has the eight high bits in its top byte
	)
	lift := lowBits * uint64(maxCeiling-least) // raises a byte of least to its high bit
	for ; start < len(columns[0]); start += blockSize {
		sums := sumBlock(columns, start)
		for i, sum := range &sums {
			lifted := sum&^highBits + lift // without the high bits, no byte carries into the next
			reached := (lifted | sum) & highBits
			mask |= (reached * gather >> 56) << (8 * i)
		}
		if mask != 0 {
			break
		}
	}
	return start, mask
}

// sumBlock sums the columns for the block of documents at start. Each byte of the result is one
// document's sum.
func sumBlock(columns [][]byte, start int) [blockSize / 8]uint64 {
	// Separate variables stay in registers, which an array would not.
	var s0, s1, s2, s3, s4, s5, s6, s7 uint64
	for _, column := range columns {
		block := (*[blockSize]byte)(column[start:])
		s0 += binary.LittleEndian.Uint64(block[0:])
		s1 += binary.LittleEndian.Uint64(block[8:])
		s2 += binary.LittleEndian.Uint64(block[16:])
		s3 += binary.LittleEndian.Uint64(block[24:])
		s4 += binary.LittleEndian.Uint64(block[32:])
		s5 += binary.LittleEndian.Uint64(block[40:])
		s6 += binary.LittleEndian.Uint64(block[48:])
		s7 += binary.LittleEndian.Uint64(block[56:])
	}
	return [...]uint64{s0, s1, s2, s3, s4, s5, s6, s7}
}

// nextBlock is nextBlockGo, or the same in assembly.
var nextBlock = nextBlockGo
