package main

import (
	"fmt"
	"math"
)

// x86 is AVX2, AVX2 with AVX-VNNI, or AVX-512 with VNNI. It keeps AX and its two
// highest vector registers for itself.
type x86 struct {
	*file
	is shape
}

func x86Machines(f *file) []machine {
	return []machine{
		x86{f, shape{name: "AVX512", lanes: 16, integer: tile{6, 4}, floats: tile{8, 2}}},
		x86{f, shape{name: "AVXVNNI", lanes: 8, integer: tile{6, 2}}},
		x86{f, shape{name: "AVX2", lanes: 8, integer: tile{4, 2}, floats: tile{4, 2}}},
	}
}

var (
	x86Registers = []string{"BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}
	x86Ops       = map[op]string{add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS", maximum: "VMAXPS", minimum: "VMINPS", addIntegers: "VPADDD"}
)

func (m x86) shape() shape { return m.is }
func (m x86) wide() bool   { return m.is.lanes == 16 }
func (m x86) scratch() vec { return vec(2*m.is.lanes - 1) }

func (m x86) v(n vec) string {
	if m.wide() {
		return fmt.Sprint("Z", n)
	}
	return fmt.Sprint("Y", n)
}

func (m x86) address(a mem) string {
	if a.index == none {
		return fmt.Sprintf("%d(%s)", a.offset, x86Registers[a.base])
	}
	return fmt.Sprintf("%d(%s)(%s*1)", a.offset, x86Registers[a.base], x86Registers[a.index])
}

// three emits an instruction on three vectors, which Go writes in reverse.
func (m x86) three(name string, dst, a, b vec) {
	m.emit("%s %s, %s, %s", name, m.v(b), m.v(a), m.v(dst))
}

func (m x86) argument(dst reg, operand string) { m.emit("MOVQ %s, %s", operand, x86Registers[dst]) }
func (m x86) sum(dst, a, b reg)                { m.emit("LEAQ %s, %s", m.address(indexed(a, b)), x86Registers[dst]) }
func (m x86) increase(dst reg, by int)         { m.emit("ADDQ $%d, %s", by, x86Registers[dst]) }
func (m x86) clear(dst reg)                    { m.emit("XORQ %[1]s, %[1]s", x86Registers[dst]) }
func (m x86) prefetch(from reg)                { m.emit("PREFETCHT1 (%s)", x86Registers[from]) }
func (m x86) leave()                           { m.emit("VZEROUPPER\n\tRET") }

func (m x86) jumpIfLess(a, b reg, label string) {
	m.emit("CMPQ %s, %s\n\tJLT %s", x86Registers[a], x86Registers[b], label)
}

func (m x86) load(dst vec, from mem)        { m.emit("VMOVUPS %s, %s", m.address(from), m.v(dst)) }
func (m x86) store(to mem, v vec)           { m.emit("VMOVUPS %s, %s", m.v(v), m.address(to)) }
func (m x86) storeFirst(to mem, v vec)      { m.emit("VMOVSS X%d, %s", v, m.address(to)) }
func (m x86) broadcast(dst vec, from mem)   { m.emit("VBROADCASTSS %s, %s", m.address(from), m.v(dst)) }
func (m x86) zero(dst vec)                  { m.three("VXORPS", dst, dst, dst) }
func (m x86) apply(o op, dst, a, b vec)     { m.three(x86Ops[o], dst, a, b) }
func (m x86) accumulate(acc, a, b vec)      { m.three("VFMADD231PS", acc, a, b) }
func (m x86) horner(p, x, c vec)            { m.three("VFMADD213PS", p, x, c) }
func (m x86) squareRoot(v vec)              { m.emit("VSQRTPS %[1]s, %[1]s", m.v(v)) }
func (m x86) toFloat(v vec)                 { m.emit("VCVTDQ2PS %[1]s, %[1]s", m.v(v)) }
func (m x86) toExponent(v vec)              { m.emit("VPSLLD $23, %[1]s, %[1]s", m.v(v)) }
func (m x86) activations(dst vec, from mem) { m.broadcast(dst, from) }

func (m x86) constant(dst vec, value float32) {
	m.emit("MOVL $%#x, AX // %v", math.Float32bits(value), value)
	m.emit("VMOVD AX, X%[1]d\n\tVPBROADCASTD X%[1]d, %[2]s", dst, m.v(dst))
}

func (m x86) storeBytes(to mem, v vec) {
	m.emit("VCVTPS2DQ %[1]s, %[1]s", m.v(v))
	if m.wide() {
		m.emit("VPMOVUSDB %s, %s", m.v(v), m.address(to))
		return
	}
	m.emit("VEXTRACTI128 $1, Y%d, X%d", v, m.scratch())
	m.emit("VPACKSSDW X%[2]d, X%[1]d, X%[1]d\n\tVPACKUSWB X%[1]d, X%[1]d, X%[1]d", v, m.scratch())
	m.emit("VMOVQ X%d, %s", v, m.address(to))
}

func (m x86) reduce(o op, v vec) {
	swaps := []string{"VPERM2F128 $1, %[1]s,"}
	if m.wide() {
		swaps = []string{"VSHUFF32X4 $0x4e, %[1]s,", "VSHUFF32X4 $0xb1, %[1]s,"}
	}
	for _, swap := range append(swaps, "VPERMILPS $0x4e,", "VPERMILPS $0xb1,") {
		m.emit(swap+" %[1]s, %[2]s", m.v(v), m.v(m.scratch()))
		m.apply(o, v, v, m.scratch())
	}
}

func (m x86) prepareDot() {
	if m.is.name == "AVX2" {
		m.constant(m.scratch()-1, math.Float32frombits(0x00010001))
	}
}

func (m x86) dot(acc, a, w vec) {
	switch m.is.name {
	case "AVX512":
		m.three("VPDPBUSD", acc, a, w)
	case "AVXVNNI":
		// The assembler knows only the AVX-512 encoding of this instruction.
		m.emit("LONG $0x50%02x%02xc4; BYTE $%#x // VPDPBUSD %s, %s, %s",
			int(^a&15<<3|5), int(^acc&8<<4|0x40|^w&8<<2|2), int(0xc0|acc&7<<3|w&7), m.v(w), m.v(a), m.v(acc))
	default:
		// Pairs are summed in 16 bits, which is what limits the weights.
		m.three("VPMADDUBSW", m.scratch(), a, w)
		m.three("VPMADDWD", m.scratch(), m.scratch(), m.scratch()-1)
		m.apply(addIntegers, acc, acc, m.scratch())
	}
}
