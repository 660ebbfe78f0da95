package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"

	avo "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is AVX2 with FMA or, if wide, AVX-512 with VNNI.
type x86 struct {
	*avo.Context
	wide         bool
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
	tiles(m, "AVX2", 2, 4)
	rows(m, "AVX2")
	m.wide = true
	tiles(m, "AVX512", 2, 6)

	file, err := m.Result()
	if err := cmp.Or(err, pass.Compile.Execute(file)); err != nil {
		return err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "avo"}).Print(file)
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // avo's own note
	return cmp.Or(err, save("amd64", text, m.declarations.Bytes()))
}

var scalars = []reg.GPPhysical{reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14}

func sized(v vector, size reg.Spec) reg.Register { return reg.Vector.Lookup(reg.Index(v), size) }

func (m x86) reg(v vector) reg.Register {
	if m.wide {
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
	name, length := strings.CutSuffix(name, "_len")
	part := m.Param(name)
	if _, err := part.Base().Resolve(); length {
		part = part.Len()
	} else if err == nil {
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

// AVX2 has no dot product. It sums four products in 16 bits, for which graph.Quantise
// leaves room, and widens two such sums by multiplying them by ones.
func (m x86) dot(total vector, x, w [2]vector) {
	y, sums := m.reg(total), [2]reg.Register{m.reg(x[1] + 1), m.reg(x[1] + 2)}
	for i := range x {
		if m.wide {
			m.VPDPBUSD(m.reg(w[i]), m.reg(x[i]), y)
		} else {
			m.VPMADDUBSW(m.reg(w[i]), m.reg(x[i]), sums[i])
		}
	}
	if !m.wide {
		m.VPADDW(sums[1], sums[0], sums[0])
		m.VPMADDWD(m.ones, sums[0], sums[0])
		m.VPADDD(sums[0], y, y)
	}
}

func (m x86) do(o op, result, first, second vector) {
	y, a, b := m.reg(result), m.reg(first), m.reg(second)
	switch {
	case o == toExponent:
		m.VPSLLD(operand.U8(23), a, y)
	case o >= copyOf:
		map[op]func(...operand.Op){copyOf: m.VMOVAPS, sqrt: m.VSQRTPS, toInt: m.VCVTPS2DQ, toFloat: m.VCVTDQ2PS}[o](a, y)
	default:
		map[op]func(...operand.Op){
			add: m.VADDPS, sub: m.VSUBPS, mul: m.VMULPS, div: m.VDIVPS,
			greater: m.VMAXPS, lesser: m.VMINPS, mulAdd: m.VFMADD231PS, addInt: m.VPADDD,
		}[o](b, a, y)
	}
}

func (m x86) swap(result, v vector, gap int) {
	if gap == 4 {
		m.VPERM2F128(operand.U8(1), m.reg(v), m.reg(v), m.reg(result))
	} else {
		m.VPERMILPS(map[int]operand.U8{1: 0b10_11_00_01, 2: 0b01_00_11_10}[gap], m.reg(v), m.reg(result))
	}
}
