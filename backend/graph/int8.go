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

// encodeInt8 rounds a float32 matrix to int8, with slightly larger scales if the smallest would
// undo fine-tuning. Weights that were trained from an int8 model lie close to its grid of values,
// and rounding them to nearly the same grid would put most back where they started. On a slightly
// wider grid, the errors of rounding have nothing to do with what was learnt.
func encodeInt8(t Tensor) Tensor {
	finest, meanSquareError := roundToInt8(t, 1)
	if isChance(meanSquareError, len(t.Data)) {
		return finest
	}
	// A sixteenth moves a typical value, of 20 steps, by more than a step.
	for _, widening := range []float32{17.0 / 16, 18.0 / 16, 19.0 / 16} {
		wider, meanSquareError := roundToInt8(t, widening)
		if isChance(meanSquareError, len(t.Data)) {
			return wider
		}
	}
	return finest // the cause is not a grid, but zeros or the like
}

// isChance reports whether the errors of rounding some values look evenly spread over a step.
// Their squares then have a mean of 1/12 and a variance of 1/180.
func isChance(meanSquareError float64, values int) bool {
	const negligible = 0.001 // changes what was learnt by 2%
	standardError := math.Sqrt(1.0 / 180 / float64(values))
	return math.Abs(meanSquareError-1.0/12) < max(negligible, 4*standardError)
}

// roundToInt8 mixes each row of t and rounds it to int8, with the row's smallest safe scale times
// widening. It also returns the mean square rounding error, measured in int8 steps.
func roundToInt8(t Tensor, widening float32) (Tensor, float64) {
	q := Tensor{Shape: t.Shape, Int8: make([]int8, len(t.Data)), Scales: make([]float32, t.Shape[0])}
	squareErrors := make([]float64, t.Shape[0])
	parallel.Each(t.Shape[0], rowsPerTask, func(i int) {
		row := slices.Clone(t.Row(i))
		Mix(row)
		q.Scales[i] = int8Scale(row) * widening
		sum := 0.0
		for j, v := range row {
			exact := float64(v / q.Scales[i])
			rounded := math.RoundToEven(exact)
			q.Int8[i*len(row)+j] = int8(rounded)
			sum += (exact - rounded) * (exact - rounded)
		}
		squareErrors[i] = sum
	})
	total := 0.0
	for _, sum := range squareErrors {
		total += sum
	}
	return q, total / float64(len(t.Data))
}

// int8Scale returns the scale for a mixed row that keeps each group of four values, once rounded,
// within the limit that [Quantise] describes.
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

// decodeInt8Row sets row to row i of an int8 matrix, scaled back to float32 and unmixed.
func decodeInt8Row(t Tensor, row []float32, i int) {
	scale := t.Scales[i]
	for j, v := range t.Int8[i*len(row):][:len(row)] {
		row[j] = float32(v) * scale
	}
	Mix(row)
}
