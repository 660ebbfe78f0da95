package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is AVX2 with FMA or, if avx512 is set, AVX-512 with VNNI.
type x86 struct {
	*avo.Context
	avx512       bool
	ones         operand.Mem // in every 16 bits of a vector
	labels       *int
	declarations *bytes.Buffer
}

func writeX86() error {
	m := x86{Context: avo.NewContext(), labels: new(int), declarations: new(bytes.Buffer)}
	m.ones = m.StaticGlobal("ones")
	m.DataAttributes(avo.RODATA | avo.NOPTR)
	for i := range 4 {
		m.AddDatum(8*i, operand.U64(0x0001_0001_0001_0001))
	}
	writeProducts(m, "AVX2", panelShape{vectors: 2, int8Rows: 4})
	writeRowKernels(m, "AVX2")
	m.avx512 = true
	writeProducts(m, "AVX512", panelShape{vectors: 2, int8Rows: 6})

	file, err := m.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "avo"}).Print(file)
	if err != nil {
		return err
	}
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // drops avo's own note
	return save("amd64", text, m.declarations.Bytes())
}

var scalars = []reg.GPPhysical{reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14}

func sized(v vector, size reg.Spec) reg.Register { return reg.Vector.Lookup(reg.Index(v), size) }

func (m x86) reg(v vector) reg.Register {
	if m.avx512 {
		return sized(v, reg.S512)
	}
	return sized(v, reg.S256)
}

func (m x86) lanes() int          { return int(m.reg(0).Size()) / 4 }
func (m x86) byteOffset() float32 { return 128 }

func (m x86) function(name, params string, body func()) {
	fmt.Fprintf(m.declarations, "//go:noescape\nfunc %s(%s)\n\n", name, params)
	m.Function(name)
	m.Attributes(avo.NOSPLIT)
	m.SignatureExpr("func(" + params + ")")
	body()
	m.VZEROUPPER()
	m.RET()
}

func (m x86) address(name string) operand.Mem {
	name, wantsLength := strings.CutSuffix(name, "_len")
	part := m.Param(name)
	_, err := part.Base().Resolve()
	isSlice := err == nil
	switch {
	case wantsLength:
		part = part.Len()
	case isSlice:
		part = part.Base()
	}
	found, _ := part.Resolve() // the names are this program's own
	return found.Addr
}

func (m x86) param(s scalar, name string)       { m.MOVQ(m.address(name), scalars[s]) }
func (m x86) stepByParam(s scalar, name string) { m.ADDQ(m.address(name), scalars[s]) }

// splatParam avoids avo's Load, whose SSE instruction would stall among these.
func (m x86) splatParam(v vector, name string) { m.VBROADCASTSS(m.address(name), m.reg(v)) }

func (m x86) set(s scalar, value int) { m.MOVQ(operand.I32(value), scalars[s]) }
func (m x86) step(s scalar, by int)   { m.ADDQ(operand.I32(by), scalars[s]) }
func (m x86) sum(s, a, b scalar)      { m.LEAQ(indexed(a, b), scalars[s]) }

func indexed(a, b scalar) operand.Mem {
	return operand.Mem{Base: scalars[a], Index: scalars[b], Scale: 1}
}
func at(s scalar, offset int) operand.Mem { return operand.Mem{Base: scalars[s], Disp: offset} }

func (m x86) label() string {
	*m.labels++
	return fmt.Sprint("l", *m.labels)
}

func (m x86) loop(count scalar, by int, body func()) {
	top := m.label()
	m.Label(top)
	body()
	m.SUBQ(operand.I32(by), scalars[count])
	m.JG(operand.LabelRef(top))
}

func (m x86) while(count scalar, by int, body func()) {
	top, end := m.label(), m.label()
	m.Label(top)
	m.CMPQ(scalars[count], operand.I32(by))
	m.JL(operand.LabelRef(end))
	body()
	m.step(count, -by)
	m.JMP(operand.LabelRef(top))
	m.Label(end)
}

func (m x86) load(v vector, s scalar, offset int)  { m.VMOVUPS(at(s, offset), m.reg(v)) }
func (m x86) store(v vector, s scalar, offset int) { m.VMOVUPS(m.reg(v), at(s, offset)) }
func (m x86) prefetch(s scalar)                    { m.PREFETCHT1(at(s, 0)) }

func (m x86) splat(v vector, s, offset scalar, more int) {
	m.VBROADCASTSS(indexed(s, offset).Offset(more), m.reg(v))
}

func (m x86) storeBytes(v vector, s scalar) {
	low, high := sized(v, reg.S128), sized(spare, reg.S128)
	m.VEXTRACTI128(operand.U8(1), m.reg(v), high)
	m.VPACKSSDW(high, low, low)
	m.VPACKUSWB(low, low, low)
	m.VMOVQ(low, at(s, 0))
}

func (m x86) constant(v vector, value float32) {
	low := sized(v, reg.S128)
	if value == 0 {
		m.VPXOR(low, low, low)
		return
	}
	m.MOVL(operand.U32(math.Float32bits(value)), reg.R13L) // a row kernel has no use for it
	m.VMOVD(reg.R13L, low)
	m.VBROADCASTSS(low, m.reg(v))
}

// dot is one instruction in AVX-512. AVX2 sums four products in 16 bits, for which graph.Quantise
// leaves room, and widens two such sums by multiplying them by ones.
func (m x86) dot(total vector, x, w [2]vector) {
	y := m.reg(total)
	if m.avx512 {
		for i := range x {
			m.VPDPBUSD(m.reg(w[i]), m.reg(x[i]), y)
		}
		return
	}
	first, second := m.reg(x[1]+1), m.reg(x[1]+2)
	m.VPMADDUBSW(m.reg(w[0]), m.reg(x[0]), first)
	m.VPMADDUBSW(m.reg(w[1]), m.reg(x[1]), second)
	m.VPADDW(second, first, first)
	m.VPMADDWD(m.ones, first, first)
	m.VPADDD(first, y, y)
}

func (m x86) do(o op, result, first, second vector) {
	y, a, b := m.reg(result), m.reg(first), m.reg(second)
	switch o {
	case add:
		m.VADDPS(b, a, y)
	case sub:
		m.VSUBPS(b, a, y)
	case mul:
		m.VMULPS(b, a, y)
	case div:
		m.VDIVPS(b, a, y)
	case maximum:
		m.VMAXPS(b, a, y)
	case minimum:
		m.VMINPS(b, a, y)
	case mulAdd:
		m.VFMADD231PS(b, a, y)
	case addInt:
		m.VPADDD(b, a, y)
	case copyOf:
		m.VMOVAPS(a, y)
	case sqrt:
		m.VSQRTPS(a, y)
	case toInt:
		m.VCVTPS2DQ(a, y)
	case toFloat:
		m.VCVTDQ2PS(a, y)
	case toExponent:
		m.VPSLLD(operand.U8(23), a, y)
	}
}

func (m x86) swap(result, v vector, gap int) {
	switch gap {
	case 1:
		m.VPERMILPS(operand.U8(0b10_11_00_01), m.reg(v), m.reg(result))
	case 2:
		m.VPERMILPS(operand.U8(0b01_00_11_10), m.reg(v), m.reg(result))
	case 4:
		m.VPERM2F128(operand.U8(1), m.reg(v), m.reg(v), m.reg(result))
	}
}
