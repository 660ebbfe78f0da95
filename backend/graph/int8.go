package graph

import (
	"math"
	"slices"

	"github.com/erc/erc/internal/parallel"
)

// MixBlock is how many neighbouring values [Mix] combines.
const MixBlock = 32

// Mix multiplies each block of a row by the orthonormal Walsh-Hadamard matrix, or does nothing
// if the row is not whole blocks. It is its own inverse, and keeps dot products.
//
// Transformers have a few huge values in a row, which would leave the rest only a few
// steps of int8. Mixing spreads them out. Int8 weights are stored mixed, so a backend
// that computes in int8 mixes each row of the input before it rounds that.
func Mix(row []float32) {
	for ; len(row) > 0 && len(row)%MixBlock == 0; row = row[MixBlock:] {
		block := (*[MixBlock]float32)(row)
		for gap := 1; gap < MixBlock; gap *= 2 {
			for i := 0; i < MixBlock; i = (i + gap + 1) &^ gap {
				block[i], block[i+gap] = block[i]+block[i+gap], block[i]-block[i+gap]
			}
		}
		for i := range block {
			block[i] *= math.Sqrt2 / 8
		}
	}
}

// Quantise mixes each row of a float32 matrix, and rounds it to int8 with its own scale.
//
// Of every eight columns, 0, 1, 4 and 5 are a group, and so are the other four. Neither the
// positive nor the negative values of a group add up to more than 128. That costs under a
// bit, and lets AVX2 sum a group's products with any unsigned bytes in 16 bits.
func Quantise(t Tensor) Tensor {
	if t.Int8 != nil {
		return t
	}
	q := Tensor{Shape: t.Shape, Int8: make([]int8, len(t.Data)), Scales: make([]float32, t.Shape[0])}
	parallel.Each(t.Shape[0], 64, func(i int) {
		row, highest := slices.Clone(t.Row(i)), 0x1p-100
		Mix(row)
		for eight := range slices.Chunk(row, 8) {
			var sums, sizes [2]float64
			for j, v := range eight {
				sums[j/2%2] += float64(v)
				sizes[j/2%2] += math.Abs(float64(v))
			}
			highest = max(highest, (sizes[0]+math.Abs(sums[0]))/2, (sizes[1]+math.Abs(sums[1]))/2)
		}
		q.Scales[i] = float32(highest / 126) // rounding four values can add 2
		for j, v := range row {
			q.Int8[i*len(row)+j] = int8(math.RoundToEven(float64(v / q.Scales[i])))
		}
	})
	return q
}

// Widen returns t in float32, as it is if it already is.
func (t Tensor) Widen() Tensor {
	if t.Int8 == nil {
		return t
	}
	wide := Tensor{Shape: t.Shape, Data: make([]float32, len(t.Int8))}
	parallel.Each(len(t.Scales), 64, func(i int) { t.WidenRow(wide.Row(i), i) })
	return wide
}

// WidenRow sets row to row i of an int8 matrix.
func (t Tensor) WidenRow(row []float32, i int) {
	scale := t.Scales[i]
	for j, v := range t.Int8[i*len(row):][:len(row)] {
		row[j] = float32(v) * scale
	}
	Mix(row)
}
