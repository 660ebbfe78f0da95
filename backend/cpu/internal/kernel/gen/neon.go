package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"
)

// neon writes text, since avo is for amd64 alone. Go's assembler lacks most of NEON's
// arithmetic, so that is written as words.
type neon struct {
	text, declarations bytes.Buffer
	params             map[string]string // as the assembler addresses them
	labels             int
}

func writeNEON() error {
	m := new(neon)
	m.text.WriteString("#include \"textflag.h\"\n")
	writeProducts(m, "NEON", panelShape{vectors: 4, int8Rows: 5})
	writeRowKernels(m, "NEON")
	return save("arm64", m.text.Bytes(), m.declarations.Bytes())
}

func (m *neon) emit(format string, args ...any) { fmt.Fprintf(&m.text, "\t"+format+"\n", args...) }

func (m *neon) lanes() int          { return 4 }
func (m *neon) byteOffset() float32 { return 0 }

var paramBytes = map[string]int{"[]float32": 24, "int": 8, "float32": 4}

func (m *neon) function(name, params string, body func()) {
	fmt.Fprintf(&m.declarations, "//go:noescape\nfunc %s(%s)\n\n", name, params)
	m.params = map[string]string{}
	var names []string
	size := 0
	for field := range strings.SplitSeq(params, ", ") {
		name, kind, typed := strings.Cut(field, " ")
		names = append(names, name)
		if !typed { // it has the type of a later name
			continue
		}
		for _, name := range names {
			m.params[name] = fmt.Sprintf("%s+%d(FP)", name, size)
			m.params[name+"_len"] = fmt.Sprintf("%s_len+%d(FP)", name, size+8)
			size += paramBytes[kind]
		}
		names = nil
	}
	fmt.Fprintf(&m.text, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, size)
	body()
	m.emit("RET")
}

func (m *neon) param(s scalar, name string) { m.emit("MOVD %s, R%d", m.params[name], s) }

func (m *neon) stepByParam(s scalar, name string) {
	m.param(spareScalar, name)
	m.sum(s, s, spareScalar)
}

func (m *neon) splatParam(v vector, name string) {
	m.emit("FMOVS %s, F%d", m.params[name], v)
	m.emit("VDUP V%d.S[0], V%[1]d.S4", v)
}

func (m *neon) set(s scalar, value int) { m.emit("MOVD $%d, R%d", value, s) }
func (m *neon) step(s scalar, by int)   { m.emit("ADD $%d, R%d", by, s) }
func (m *neon) sum(s, a, b scalar)      { m.emit("ADD R%d, R%d, R%d", b, a, s) }

func (m *neon) label() string {
	m.labels++
	return fmt.Sprint("l", m.labels)
}

func (m *neon) loop(count scalar, by int, body func()) {
	top := m.label()
	m.emit("%s:", top)
	body()
	m.emit("SUBS $%d, R%d; BGT %s", by, count, top)
}

func (m *neon) while(count scalar, by int, body func()) {
	top, end := m.label(), m.label()
	m.emit("%s: CMP $%d, R%d; BLT %s", top, by, count, end)
	body()
	m.emit("SUB $%d, R%d; B %s", by, count, top)
	m.emit("%s:", end)
}

func (m *neon) load(v vector, at scalar, offset int)  { m.emit("FMOVQ %d(R%d), F%d", offset, at, v) }
func (m *neon) store(v vector, at scalar, offset int) { m.emit("FMOVQ F%d, %d(R%d)", v, offset, at) }
func (m *neon) prefetch(at scalar)                    { m.emit("PRFM (R%d), PLDL2KEEP", at) }

// spareScalar is a register that no kernel uses.
const spareScalar = 13

func (m *neon) splat(v vector, at, offset scalar, more int) {
	m.sum(spareScalar, at, offset)
	if more != 0 {
		m.step(spareScalar, more)
	}
	m.emit("VLD1R (R%d), [V%d.S4]", spareScalar, v)
}

func (m *neon) constant(v vector, value float32) {
	m.set(spareScalar, int(math.Float32bits(value)))
	m.emit("VDUP R%d, V%d.S4", spareScalar, v)
}

type instruction struct {
	name string
	code uint32
}

func (m *neon) word(i instruction, result, a, b vector) {
	m.emit("WORD $0x%08x // %s V%d", i.code|uint32(b<<16|a<<5|result), i.name, result)
}

func (m *neon) storeBytes(v vector, at scalar) {
	m.word(instruction{name: "SQXTN.4H", code: 0x0e614800}, v, v, unused)
	m.word(instruction{name: "SQXTN.8B", code: 0x0e214800}, v, v, unused)
	m.emit("FMOVS F%d, (R%d)", v, at)
}

var instructions = map[op]instruction{
	add:        {name: "FADD", code: 0x4e20d400},
	sub:        {name: "FSUB", code: 0x4ea0d400},
	mul:        {name: "FMUL", code: 0x6e20dc00},
	div:        {name: "FDIV", code: 0x6e20fc00},
	maximum:    {name: "FMAX", code: 0x4e20f400},
	minimum:    {name: "FMIN", code: 0x4ea0f400},
	mulAdd:     {name: "FMLA", code: 0x4e20cc00},
	addInt:     {name: "ADD", code: 0x4ea08400},
	copyOf:     {name: "ORR", code: 0x4ea01c00},
	sqrt:       {name: "FSQRT", code: 0x6ea1f800},
	toInt:      {name: "FCVTNS", code: 0x4e21a800},
	toFloat:    {name: "SCVTF", code: 0x4e21d800},
	toExponent: {name: "SHL.23", code: 0x4f375400},
}

func (m *neon) do(o op, result, a, b vector) {
	if o == copyOf { // a OR a
		b = a
	}
	m.word(instructions[o], result, a, b)
}

func (m *neon) dot(total vector, x, w [2]vector) {
	for i := range x {
		m.word(instruction{name: "SDOT", code: 0x4e809400}, total, x[i], w[i])
	}
}

func (m *neon) swap(result, v vector, gap int) {
	if gap == 1 {
		m.emit("VREV64 V%d.S4, V%d.S4", v, result)
	} else {
		m.emit("VEXT $8, V%d.B16, V%[1]d.B16, V%d.B16", v, result)
	}
}
