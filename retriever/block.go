package retriever

import "encoding/binary"

// nextBlockGo finds the first block from start in which the columns add up to least for
// some document. The mask has a bit for each such document.
func nextBlockGo(columns [][]byte, start, least int) (block int, mask uint64) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	lift := ones * uint64(maxCeiling-least) // raises a byte of least to its high bit
	reached := func(w uint64) uint64 { return (w&^highs + lift | w) & highs }
	le := binary.LittleEndian
	for ; start < len(columns[0]); start += blockSize {
		var a, b, c, d, e, f, g, h uint64
		for _, column := range columns {
			v := column[start : start+blockSize : start+blockSize]
			a, b, c, d = a+le.Uint64(v[0:]), b+le.Uint64(v[8:]), c+le.Uint64(v[16:]), d+le.Uint64(v[24:])
			e, f, g, h = e+le.Uint64(v[32:]), f+le.Uint64(v[40:]), g+le.Uint64(v[48:]), h+le.Uint64(v[56:])
		}
		if ((a+lift)|(b+lift)|(c+lift)|(d+lift)|(e+lift)|(f+lift)|(g+lift)|(h+lift)|a|b|c|d|e|f|g|h)&highs == 0 {
			continue
		}
		for i, w := range [...]uint64{a, b, c, d, e, f, g, h} {
			mask |= reached(w) * 0x0002040810204081 >> 56 << (8 * i) // gathers the eight high bits
		}
		if mask != 0 {
			break
		}
	}
	return start, mask
}

// nextBlock is nextBlockGo, or the same in assembly.
var nextBlock = nextBlockGo
