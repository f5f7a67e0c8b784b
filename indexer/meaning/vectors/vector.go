package vectors

import (
	"math"
	"slices"
)

// Vector is a vector as it is stored: its difference from the centre, as a code of
// seven bits for each dimension, and then the scale of the codes' levels.
type Vector []byte

const (
	codeBits  = 7
	codeMask  = 1<<codeBits - 1
	scaleSize = 4
)

// levels has what each code stands for, from -1 to 1. They lie closer near zero, as the values do.
var levels = func() (all [codeMask + 1]float32) {
	for code := range all {
		x := 2*float32(code)/codeMask - 1
		all[code] = x * (0.7 + 0.3*x*x)
	}
	return all
}()

func (m Model) vectorSize() int { return (codeBits*len(m.Centre)+7)/8 + scaleSize }

// Pack quantises a unit vector.
func (m Model) Pack(vector []float32) Vector {
	values, scale := make([]float32, len(vector)), float32(1e-20)
	for i, v := range vector {
		values[i] = v - m.Centre[i]
		scale = max(scale, values[i], -values[i])
	}
	for i := range values {
		values[i] /= scale
	}
	v := make(Vector, m.vectorSize())
	for i, code := range m.round(values) {
		at := v[codeBits*i/8:]
		order.PutUint16(at, order.Uint16(at)|uint16(code)<<(codeBits*i%8))
	}
	order.PutUint32(v[len(v)-scaleSize:], math.Float32bits(scale))
	return v
}

// round returns the codes of some values. Every query has a large part along the centre, where
// an error therefore counts most, so a few values take their second nearest level to cancel it.
func (m Model) round(values []float32) []int {
	codes, second := make([]int, len(values)), make([]int, len(values))
	var along float32
	for i, v := range values {
		above, _ := slices.BinarySearch(levels[1:codeMask], v)
		codes[i], second[i] = above, above+1
		if levels[above+1]-v < v-levels[above] {
			codes[i], second[i] = above+1, above
		}
		along += (levels[codes[i]] - v) * m.Centre[i]
	}
	for {
		best, bestGain, bestAlong := -1, float32(0), along
		for i, v := range values {
			now, then := levels[codes[i]]-v, levels[second[i]]-v
			moved := along + (then-now)*m.Centre[i]
			if gain := float32(len(values))*(along*along-moved*moved) + now*now - then*then; gain > bestGain && codes[i] != second[i] {
				best, bestGain, bestAlong = i, gain, moved
			}
		}
		if best < 0 {
			return codes
		}
		codes[best], along = second[best], bestAlong
	}
}

func (v Vector) scale() float32 { return math.Float32frombits(order.Uint32(v[len(v)-scaleSize:])) }

func (v Vector) level(i int) float32 {
	bit := codeBits * uint(i)
	return levels[order.Uint16(v[bit/8:])>>(bit%8)&codeMask]
}

// Dot returns the product of the stored difference with another vector.
func (v Vector) Dot(other []float32) float32 {
	var s0, s1, s2, s3 float32
	// Seven bytes hold eight codes, and the scale keeps the last load in bounds.
	for ; len(other) >= 8; v, other = v[codeBits:], other[8:] {
		codes := order.Uint64(v)
		s0 += other[0]*levels[codes&codeMask] + other[1]*levels[codes>>7&codeMask]
		s1 += other[2]*levels[codes>>14&codeMask] + other[3]*levels[codes>>21&codeMask]
		s2 += other[4]*levels[codes>>28&codeMask] + other[5]*levels[codes>>35&codeMask]
		s3 += other[6]*levels[codes>>42&codeMask] + other[7]*levels[codes>>49&codeMask]
	}
	for i, x := range other {
		s0 += x * v.level(i)
	}
	return v.scale() * (s0 + s1 + s2 + s3)
}

// AddTo adds a multiple of the stored difference to sum.
func (v Vector) AddTo(sum []float32, times float32) {
	times *= v.scale()
	for i := range sum {
		sum[i] += times * v.level(i)
	}
}

// appendSigns appends a bit for each dimension, which is set where the difference is negative.
func (v Vector) appendSigns(signs []uint64, dimensions int) []uint64 {
	for first := 0; first < dimensions; first += 64 {
		var word uint64
		for i := range min(64, dimensions-first) {
			word |= uint64(math.Float32bits(v.level(first+i))>>31) << i
		}
		signs = append(signs, word)
	}
	return signs
}
