package main

import (
	"fmt"
	"math"
)

// neon is arm64 with the dot product extension. It keeps R15, V30 and V31 for itself.
type neon struct{ *file }

func neonMachines(f *file) []machine { return []machine{neon{f}} }

// instruction is one that Go's assembler does not know, with its encoding for four lanes.
type instruction struct {
	name string
	bits uint32
}

var (
	neonOps = map[op]instruction{
		add: {"FADD", 0x4e20d400}, sub: {"FSUB", 0x4ea0d400}, mul: {"FMUL", 0x6e20dc00}, div: {"FDIV", 0x6e20fc00},
		maximum: {"FMAX", 0x4e20f400}, minimum: {"FMIN", 0x4ea0f400}, addIntegers: {"ADD", 0x4ea08400},
	}
	neonPairwise = map[op]instruction{add: {"FADDP", 0x6e20d400}, maximum: {"FMAXP", 0x6e20f400}, minimum: {"FMINP", 0x6ea0f400}}
)

func (neon) shape() shape {
	return shape{name: "NEON", lanes: 4, integer: tile{6, 4}, floats: tile{4, 4}, signedDot: true}
}

func (m neon) three(i instruction, dst, a, b vec) {
	m.emit("WORD $%#x // %s V%d, V%d, V%d", i.bits|uint32(b<<16|a<<5|dst), i.name, b, a, dst)
}

func (m neon) inPlace(i instruction, v vec) {
	m.emit("WORD $%#x // %s V%d", i.bits|uint32(v<<5|v), i.name, v)
}

// address may emit an addition, as vector loads take no index.
func (m neon) address(a mem) string {
	if a.index != none {
		m.sum(15, a.base, a.index)
		a.base = 15
	}
	return fmt.Sprintf("%d(R%d)", a.offset, a.base)
}

func (m neon) argument(dst reg, operand string)  { m.emit("MOVD %s, R%d", operand, dst) }
func (m neon) sum(dst, a, b reg)                 { m.emit("ADD R%d, R%d, R%d", b, a, dst) }
func (m neon) increase(dst reg, by int)          { m.emit("ADD $%d, R%d", by, dst) }
func (m neon) clear(dst reg)                     { m.emit("MOVD ZR, R%d", dst) }
func (m neon) jumpIfLess(a, b reg, label string) { m.emit("CMP R%d, R%d\n\tBLT %s", b, a, label) }
func (m neon) prefetch(from reg)                 { m.emit("PRFM (R%d), PLDL2KEEP", from) }
func (m neon) leave()                            { m.emit("RET") }

func (m neon) load(dst vec, from mem)    { m.emit("FMOVQ %s, F%d", m.address(from), dst) }
func (m neon) store(to mem, v vec)       { m.emit("FMOVQ F%d, %s", v, m.address(to)) }
func (m neon) storeFirst(to mem, v vec)  { m.emit("FMOVS F%d, %s", v, m.address(to)) }
func (m neon) zero(dst vec)              { m.emit("VMOVI $0, V%d.B16", dst) }
func (m neon) apply(o op, dst, a, b vec) { m.three(neonOps[o], dst, a, b) }
func (m neon) accumulate(acc, a, b vec)  { m.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, acc) }
func (m neon) squareRoot(v vec)          { m.inPlace(instruction{"FSQRT", 0x6ea1f800}, v) }
func (m neon) toFloat(v vec)             { m.inPlace(instruction{"SCVTF", 0x4e21d800}, v) }
func (m neon) toExponent(v vec)          { m.emit("VSHL $23, V%[1]d.S4, V%[1]d.S4", v) }
func (m neon) prepareDot()               { m.emit("VMOVI $128, V30.B16") }
func (m neon) dot(acc, a, w vec)         { m.three(instruction{"SDOT", 0x4e809400}, acc, a, w) }

func (m neon) broadcast(dst vec, from mem) {
	if from.index == none {
		m.emit("ADD $%d, R%d, R15", from.offset, from.base)
	} else {
		m.sum(15, from.base, from.index)
	}
	m.emit("VLD1R (R15), [V%d.S4]", dst)
}

func (m neon) activations(dst vec, from mem) {
	m.broadcast(dst, from)
	m.emit("VEOR V30.B16, V%[1]d.B16, V%[1]d.B16", dst)
}

func (m neon) constant(dst vec, value float32) {
	m.emit("MOVD $%#x, R15 // %v\n\tVDUP R15, V%d.S4", math.Float32bits(value), value, dst)
}

func (m neon) storeBytes(to mem, v vec) {
	m.inPlace(instruction{"FCVTNS", 0x4e21a800}, v)
	m.inPlace(instruction{"SQXTUN", 0x2e612800}, v)
	m.inPlace(instruction{"UQXTN", 0x2e214800}, v)
	m.storeFirst(to, v)
}

func (m neon) reduce(o op, v vec) {
	m.three(neonPairwise[o], v, v, v)
	m.three(neonPairwise[o], v, v, v)
}

func (m neon) horner(p, x, c vec) {
	m.emit("VMOV V%d.B16, V31.B16", c)
	m.accumulate(31, p, x)
	m.emit("VMOV V31.B16, V%d.B16", p)
}
