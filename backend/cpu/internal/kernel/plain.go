package kernel

import (
	"math"
	"slices"
	"unsafe"
)

const plainWidth = 4

// plain runs anywhere, and is what the assembly is tested against.
var plain = &Set{
	Name:       "go",
	width:      plainWidth,
	floatPanel: floatPanelGo,
	int8Panel:  int8PanelGo,
	rowKernels: rowKernels{add: addGo, gelu: geluGo, sigmoid: sigmoidGo, softmax: softmaxGo, layerNorm: layerNormGo},
}

func asBytes(words []float32) []int8 {
	return unsafe.Slice((*int8)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// floatPanelGo is the float32 [product] in plain Go.
func floatPanelGo(rows int, x []float32, xStride int, panel []float32, steps int, y []float32, yStride, _ int) {
	for row := range rows {
		var a, b, c, d float32
		for k, v := range x[row*xStride/4:][:steps] {
			w := (*[plainWidth]float32)(panel[(header+k)*plainWidth:])
			a += v * w[0]
			b += v * w[1]
			c += v * w[2]
			d += v * w[3]
		}
		out := (*[plainWidth]float32)(y[row*yStride/4:])
		*out = [...]float32{a + panel[0], b + panel[1], c + panel[2], d + panel[3]}
	}
}

// int8PanelGo is the int8 [product] in plain Go. It sums in integers, and then applies the row's
// and the column's scales.
func int8PanelGo(rows int, x []float32, xStride int, panel []float32, steps int, y []float32, yStride, _ int) {
	weights := asBytes(panel[header*plainWidth:])
	for row := range rows {
		words := x[row*xStride/4:]
		bytes := asBytes(words[:steps])
		rowScale := words[steps]
		for column := range plainWidth {
			var total int32
			for k := range steps {
				v, w := (*[4]int8)(bytes[4*k:]), (*[4]int8)(weights[4*(k*plainWidth+column):])
				total += int32(v[0])*int32(w[0]) + int32(v[1])*int32(w[1]) + int32(v[2])*int32(w[2]) + int32(v[3])*int32(w[3])
			}
			y[row*yStride/4+column] = panel[biasLine*plainWidth+column] + float32(total)*panel[scaleLine*plainWidth+column]*rowScale
		}
	}
}

func addGo(x, other, y []float32) {
	for i, v := range x {
		y[i] = v + other[i]
	}
}

func geluGo(x []float32) {
	for i, v := range x {
		x[i] = v * float32(1+math.Erf(float64(v)/math.Sqrt2)) / 2
	}
}

func sigmoidGo(x []float32) {
	for i, v := range x {
		x[i] = float32(1 / (1 + math.Exp(float64(-v))))
	}
}

func softmaxGo(x []float32, scale float32) {
	highest := float32(-math.MaxFloat32)
	for _, v := range x {
		highest = max(highest, v)
	}
	var total float32
	for i, v := range x {
		x[i] = float32(math.Exp(float64((v - highest) * scale)))
		total += x[i]
	}
	for i := range x {
		x[i] /= total
	}
}

func layerNormGo(x, weight, bias, y []float32, epsilon, perValue float32) {
	var mean, squares float32
	for _, v := range x {
		mean += v
	}
	mean *= perValue
	for _, v := range x {
		squares += (v - mean) * (v - mean)
	}
	scale := float32(1 / math.Sqrt(float64(squares*perValue+epsilon)))
	for i, v := range x {
		y[i] = (v-mean)*scale*weight[i] + bias[i]
	}
}

// quantiseGo scales x so that its largest magnitude is 127, and writes it to words as rounded
// bytes, each plus offset. The word after them gets the scale that restores the values.
func quantiseGo(x, words []float32, offset int) {
	highest := max(slices.Max(x), -slices.Min(x), 0x1p-100)
	bytes := asBytes(words)
	for i, v := range x {
		bytes[i] = int8(int(math.RoundToEven(float64(v*(127/highest)))) + offset)
	}
	words[int8Steps(len(x))] = highest / 127
}
