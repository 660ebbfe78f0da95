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
	if len(row)%MixBlock != 0 {
		return
	}
	for start := 0; start < len(row); start += MixBlock {
		block := (*[MixBlock]float32)(row[start:])
		for gap := 1; gap < MixBlock; gap *= 2 {
			// i visits the places in which the bit gap is clear.
			for i := 0; i < MixBlock; i = (i + gap + 1) &^ gap {
				block[i], block[i+gap] = block[i]+block[i+gap], block[i]-block[i+gap]
			}
		}
		for i := range block {
			block[i] *= math.Sqrt2 / 8 // 1/√MixBlock
		}
	}
}

// Quantise mixes each row of a float32 matrix, and rounds it to int8 with its own scale.
//
// Of every eight columns, 0, 1, 4 and 5 are a group, and so are the other four. Neither the
// positive nor the negative values of a group add up to more than 128. That costs under a
// bit, and lets AVX2 sum a group's products with any unsigned bytes in 16 bits.
func Quantise(t Tensor) Tensor { return t.As(Int8) }

func encodeInt8(t Tensor) Tensor {
	q := Tensor{Shape: t.Shape, Int8: make([]int8, len(t.Data)), Scales: make([]float32, t.Shape[0])}
	parallel.Each(t.Shape[0], rowsPerTask, func(i int) {
		row := slices.Clone(t.Row(i))
		Mix(row)
		q.Scales[i] = int8Scale(row)
		for j, v := range row {
			q.Int8[i*len(row)+j] = int8(math.RoundToEven(float64(v / q.Scales[i])))
		}
	})
	return q
}

// int8Scale returns the scale that keeps every group of a mixed row within its limit.
func int8Scale(row []float32) float32 {
	highest := 0x1p-100 // so that a row of zeros has a scale to divide by
	for eight := range slices.Chunk(row, 8) {
		var sums, magnitudes [2]float64
		for j, v := range eight {
			group := j / 2 % 2
			sums[group] += float64(v)
			magnitudes[group] += math.Abs(float64(v))
		}
		for group := range sums {
			largerSide := (magnitudes[group] + math.Abs(sums[group])) / 2 // positive or negative
			highest = max(highest, largerSide)
		}
	}
	return float32(highest / 126) // rounding four values can add 2
}

func decodeInt8Row(t Tensor, row []float32, i int) {
	scale := t.Scales[i]
	for j, v := range t.Int8[i*len(row):][:len(row)] {
		row[j] = float32(v) * scale
	}
	Mix(row)
}
