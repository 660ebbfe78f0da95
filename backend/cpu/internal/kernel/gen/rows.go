package main

import "math"

// A rowKernels writes the kernels that work on one row, whose length is a multiple of 8.
type rowKernels struct{ machine }

// The vectors of a row kernel.
const (
	v vector = iota // the part of the row that is being worked on

	// These two are temporaries.
	t
	u

	// These three last through a kernel, which gives them its own names.
	a
	b
	c

	constants // the first of those that hold constants
)

func writeRowKernels(m machine, suffix string) {
	k := rowKernels{machine: m}
	m.function("add"+suffix, "x, other, y []float32", k.add)
	m.function("gelu"+suffix, "x []float32", k.gelu)
	m.function("sigmoid"+suffix, "x []float32", k.sigmoid)
	m.function("softmax"+suffix, "x []float32, scale float32", k.softmax)
	m.function("layerNorm"+suffix, "x, weight, bias, y []float32, epsilon, share float32", k.layerNorm)
	m.function("quantise"+suffix, "x, bytes []float32", k.quantise)
	m.function("mix"+suffix, "x, y, signs []float32", k.mix)
}

// sweep loads each vector of x into v, while scalars 1 and up walk along other slices.
func (k rowKernels) sweep(body func(), others ...string) {
	names := append([]string{"x"}, others...)
	for i, name := range names {
		k.param(scalar(i), name)
	}
	k.param(count, "x_len")
	k.loop(count, k.lanes(), func() {
		k.load(v, 0, 0)
		body()
		for i := range names {
			k.step(scalar(i), 4*k.lanes())
		}
	})
}

// reduceLanes fills x with the sum, or the greatest, of all its lanes.
func (k rowKernels) reduceLanes(o op, x vector) {
	for gap := 1; gap < k.lanes(); gap *= 2 {
		k.swap(spare, x, gap)
		k.do(o, x, x, spare)
	}
}

func (k rowKernels) add() {
	k.sweep(func() {
		k.load(t, 1, 0)
		k.do(add, v, v, t)
		k.store(v, 2, 0)
	}, "other", "y")
}

// polynomial loads coefficients, highest power first. It returns a function that
// sets y to the polynomial's value at x.
func (k rowKernels) polynomial(coefficients ...float64) func(y, x vector) {
	for i, value := range coefficients {
		k.constant(constants+vector(i), float32(value))
	}
	return func(y, x vector) {
		// Horner's rule. The steps write to y and spare in turn, so that the last writes to y.
		last := constants
		for i := 1; i < len(coefficients); i++ {
			next := y
			if stepsLeft := len(coefficients) - 1 - i; stepsLeft%2 == 1 {
				next = spare
			}
			k.do(copyOf, next, constants+vector(i), unused)
			k.do(mulAdd, next, last, x)
			last = next
		}
	}
}

// gelu is max(x, 0) - |x|·erfc(|x|/√2)/2, with erfc as the -16th power of a polynomial
// (Abramowitz and Stegun, 7.1.28).
func (k rowKernels) gelu() {
	coefficients := []float64{0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1}
	for i := range coefficients {
		coefficients[i] *= math.Pow(2, 1.0/16-float64(6-i)/2) // takes in the halving and the √2
	}
	evaluate := k.polynomial(coefficients...)
	const zero = a
	k.constant(zero, 0)
	k.sweep(func() {
		k.do(sub, t, zero, v)
		k.do(maximum, t, t, v) // |x|
		evaluate(u, t)
		for range 4 {
			k.do(mul, u, u, u)
		}
		k.do(div, t, t, u)
		k.do(maximum, v, v, zero)
		k.do(sub, v, v, t)
		k.store(v, 0, 0)
	})
}

// exp2 loads constants. It returns a function that sets v to 2 to the power v. That raises v
// to at least -80 first, so that no later product is subnormal.
func (k rowKernels) exp2() func() {
	const floor = constants + 7
	var taylor []float64
	for n := 6.0; n >= 0; n-- {
		taylor = append(taylor, math.Pow(math.Ln2, n)/math.Gamma(n+1))
	}
	evaluate := k.polynomial(taylor...)
	k.constant(floor, -80)
	return func() {
		k.do(maximum, v, floor, v)
		k.do(toInt, t, v, unused) // the whole part
		k.do(toFloat, u, t, unused)
		k.do(sub, u, v, u) // the fraction
		evaluate(v, u)
		k.do(toExponent, t, t, unused)
		k.do(addInt, v, v, t)
	}
}

func (k rowKernels) sigmoid() {
	const toBase2, ceiling, one = a, b, c
	exp2 := k.exp2()
	k.constant(toBase2, -math.Log2E)
	k.constant(ceiling, 80)
	k.constant(one, 1)
	k.sweep(func() {
		k.do(mul, v, v, toBase2)
		k.do(minimum, v, ceiling, v)
		exp2()
		k.do(add, v, v, one)
		k.do(div, v, one, v)
		k.store(v, 0, 0)
	})
}

func (k rowKernels) softmax() {
	const highest, scale, total = a, b, c
	exp2 := k.exp2()
	k.constant(highest, -math.MaxFloat32)
	k.sweep(func() { k.do(maximum, highest, highest, v) })
	k.reduceLanes(maximum, highest)
	k.splatParam(scale, "scale")
	k.constant(t, math.Log2E)
	k.do(mul, scale, scale, t)
	k.constant(total, 0)
	k.sweep(func() {
		k.do(sub, v, v, highest)
		k.do(mul, v, v, scale)
		exp2()
		k.do(add, total, total, v)
		k.store(v, 0, 0)
	})
	k.reduceLanes(add, total)
	k.constant(t, 1)
	k.do(div, total, t, total)
	k.sweep(func() {
		k.do(mul, v, v, total)
		k.store(v, 0, 0)
	})
}

func (k rowKernels) layerNorm() {
	const mean, spread, perValue = a, b, c
	k.splatParam(perValue, "share") // 1/len(x)
	average := func(total vector, term func()) {
		k.constant(total, 0)
		k.sweep(func() {
			term()
			k.do(add, total, total, v)
		})
		k.reduceLanes(add, total)
		k.do(mul, total, total, perValue)
	}
	average(mean, func() {})
	average(spread, func() {
		k.do(sub, v, v, mean)
		k.do(mul, v, v, v)
	})
	k.splatParam(t, "epsilon")
	k.do(add, spread, spread, t)
	k.do(sqrt, spread, spread, unused)
	k.constant(t, 1)
	k.do(div, spread, t, spread) // now one over the standard deviation
	k.sweep(func() {
		k.do(sub, v, v, mean)
		k.do(mul, v, v, spread)
		k.load(t, 1, 0)
		k.load(u, 2, 0)
		k.do(mulAdd, u, v, t)
		k.store(u, 3, 0)
	}, "weight", "bias", "y")
}

// mix is graph.Mix, for a row of whole blocks. signs has 8 values for each gap within a vector.
func (k rowKernels) mix() {
	const block = 32
	const (
		signs vector = 8 // and the next two; those before hold the block
		scale vector = 11
		other vector = 12
	)
	vectors := vector(block / k.lanes())
	bytes := 4 * k.lanes()
	k.param(0, "signs")
	for i := range 3 {
		k.load(signs+vector(i), 0, 4*8*i)
	}
	k.constant(scale, 1/float32(math.Sqrt(block)))
	k.param(0, "x")
	k.param(1, "y")
	k.param(count, "x_len")
	k.loop(count, block, func() {
		for x := range vectors {
			k.load(x, 0, int(x)*bytes)
			for i := 0; 1<<i < k.lanes(); i++ { // the gaps within a vector
				k.swap(other, x, 1<<i)
				k.do(mulAdd, other, x, signs+vector(i))
				k.do(copyOf, x, other, unused)
			}
		}
		for gap := vector(1); gap < vectors; gap *= 2 { // the gaps between vectors
			for x := vector(0); x < vectors; x = (x + gap + 1) &^ gap {
				k.do(sub, other, x, x+gap)
				k.do(add, x, x, x+gap)
				k.do(copyOf, x+gap, other, unused)
			}
		}
		for x := range vectors {
			k.do(mul, x, x, scale)
			k.store(x, 1, int(x)*bytes)
		}
		k.step(0, 4*block)
		k.step(1, 4*block)
	})
}

// quantise rounds x to bytes, and stores after them a vector filled with their scale.
func (k rowKernels) quantise() {
	const zero, scale, shift = a, b, c
	k.constant(zero, 0)
	k.constant(scale, 0x1p-100)
	k.sweep(func() {
		k.do(sub, t, zero, v)
		k.do(maximum, v, v, t)
		k.do(maximum, scale, scale, v)
	})
	k.reduceLanes(maximum, scale)
	k.constant(t, 127)
	k.do(div, u, t, scale)
	k.do(div, scale, scale, t)
	k.constant(shift, k.byteOffset())
	k.param(offset, "bytes")
	k.sweep(func() {
		k.do(copyOf, t, shift, unused)
		k.do(mulAdd, t, v, u)
		k.do(toInt, t, t, unused)
		k.storeBytes(t, offset)
		k.step(offset, k.lanes())
	})
	k.store(scale, offset, 0)
}
