// Package kernel has the arithmetic of a transformer encoder, in vector instructions
// where the processor has them, and otherwise in plain Go, to which tests hold the rest.
//
// Linear layers multiply bytes: weights are quantised once for each output, and
// activations afresh for each token. All else is float32.
package kernel

//go:generate go run ./generate

import (
	"math"
	"unsafe"
)

const (
	// Width divides the inputs and outputs of every layer.
	Width = 64
	// HeadWidth divides the size of an attention head. It is also how many queries
	// attend at once.
	HeadWidth = 32
	// SpareRows is how many rows past the last a routine may read and overwrite.
	SpareRows = 8
)

// Set is the routines for one kind of processor.
type Set struct {
	Name string
	// WeightLimit is the largest weight, of either sign, that Multiply takes.
	WeightLimit int

	// lanes is zero for plain Go, which has none of the rest. half is multiply for half a tile's rows.
	lanes           int
	integer, floats tile
	multiply, half  func(out *float32, stride int, a *uint8, ranges *Range, w, ahead *int8, depth int, scale, sum, bias *float32)
	product         func(out *float32, stride int, a *float32, aRow, aStep, aEnd int, b *float32, bRow int)
	normalize       func(x, y, gain, bias *float32, size int, constants *[2]float32)
	quantize        func(out *uint8, span *Range, x *float32, size int)
	gelu, softmax   func(x *float32, size int)
}

// tile is the part of a matrix product that one call computes.
type tile struct{ rows, columns int }

// Sets returns those that this processor can run, the fastest first.
func Sets() []*Set { return append(vectorSets(), &Set{Name: "plain Go", WeightLimit: 127}) }

// Matrix has a row for each token.
type Matrix struct {
	Data            []float32
	Columns, Stride int
}

// NewMatrix returns a matrix with spare rows. Rows start on a cache line, and are an
// odd number of lines apart, so that a column does not crowd into a few of the cache's sets.
func NewMatrix(rows, columns int) Matrix {
	stride := columns + 16
	return Matrix{aligned[float32]((rows + SpareRows) * stride), columns, stride}
}

func aligned[T any](n int) []T {
	s := make([]T, n+64)
	return s[-uintptr(unsafe.Pointer(&s[0]))%64/unsafe.Sizeof(s[0]):][:n]
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Columns] }

// From returns the rows from i on.
func (m Matrix) From(i int) Matrix { return Matrix{m.Data[i*m.Stride:], m.Columns, m.Stride} }

// Range says that a byte b of a quantised row stands for Least + b*Step.
type Range struct{ Least, Step float32 }

// Bytes is a quantised matrix.
type Bytes struct {
	data          []uint8
	ranges        []Range
	rows, columns int
}

// NewBytes returns room for a matrix of up to this size.
func NewBytes(rows, columns int) *Bytes {
	return &Bytes{data: aligned[uint8]((rows + SpareRows) * columns), ranges: make([]Range, rows+SpareRows)}
}

// Quantize sets out to the first rows of x.
func (s *Set) Quantize(out *Bytes, x Matrix, rows int) {
	out.rows, out.columns = rows, x.Columns
	for i := range rows {
		dst, row := out.data[i*x.Columns:][:x.Columns], x.Row(i)
		if s.lanes == 0 {
			out.ranges[i] = quantize(dst, row)
		} else {
			s.quantize(&dst[0], &out.ranges[i], &row[0], 4*len(row))
		}
	}
}

// Norm is the parameters of a layer norm.
type Norm struct {
	gain, bias []float32
	constants  [2]float32
}

// NewNorm returns a layer norm, which adds epsilon to the variance.
func NewNorm(gain, bias []float32, epsilon float32) *Norm {
	return &Norm{gain, bias, [2]float32{1 / float32(len(gain)), epsilon}}
}

// Normalize sets the first rows of x to the layer norm of x + y.
func (s *Set) Normalize(x, y Matrix, rows int, n *Norm) {
	for i := range rows {
		a, b := x.Row(i)[:len(n.gain)], y.Row(i)[:len(n.gain)]
		if s.lanes == 0 {
			normalize(a, b, n)
		} else {
			s.normalize(&a[0], &b[0], &n.gain[0], &n.bias[0], 4*len(a), &n.constants)
		}
	}
}

// GELU applies the Gaussian error linear unit to the first rows of x.
func (s *Set) GELU(x Matrix, rows int) {
	for i := range rows {
		if row := x.Row(i); s.lanes == 0 {
			gelu(row)
		} else {
			s.gelu(&row[0], 4*len(row))
		}
	}
}

// Attention is the inputs of multi-head attention, and room to work in.
type Attention struct {
	Query, Key, Value Matrix
	head              int
	// Both have a column for each of HeadWidth queries, so that softmax runs down
	// the columns, with no sums across a vector and no padding to mask.
	queries, scores []float32
}

// NewAttention returns room for up to this many tokens.
func NewAttention(tokens, width, heads int) *Attention {
	return &Attention{
		Query: NewMatrix(tokens, width), Key: NewMatrix(tokens, width), Value: NewMatrix(tokens, width), head: width / heads,
		queries: aligned[float32](width / heads * HeadWidth), scores: aligned[float32]((tokens + SpareRows) * HeadWidth),
	}
}

// Attend sets the first rows of out to what those queries draw from all tokens.
func (s *Set) Attend(out Matrix, a *Attention, rows, tokens int) {
	if s.lanes == 0 {
		attend(out, a, rows, tokens)
		return
	}
	_, _ = out.Row(rows+SpareRows-1), a.Key.Row(tokens+SpareRows-1)
	scale := float32(math.Log2E / math.Sqrt(float64(a.head)))
	stride, t := a.Key.Stride, s.floats
	for head := 0; head < out.Columns; head += a.head {
		for first := 0; first < rows; first += HeadWidth {
			count := min(HeadWidth, rows-first)
			for i := range count {
				transpose(a.queries[i:], a.Query.Row(first + i)[head:head+a.head], scale)
			}
			for column := 0; column < count; column += t.columns {
				for key := 0; key < tokens; key += t.rows {
					s.product(&a.scores[key*HeadWidth+column], 4*HeadWidth,
						&a.Key.Data[key*stride+head], 4*stride, 4, 4*a.head, &a.queries[column], 4*HeadWidth)
				}
			}
			for column := 0; column < count; column += 2 * s.lanes {
				s.softmax(&a.scores[column], 4*HeadWidth*tokens)
			}
			for i := 0; i < count; i += t.rows {
				for column := head; column < head+a.head; column += t.columns {
					s.product(&out.Data[(first+i)*out.Stride+column], 4*out.Stride,
						&a.scores[i], 4, 4*HeadWidth, 4*HeadWidth*tokens, &a.Value.Data[column], 4*stride)
				}
			}
		}
	}
}

// transpose writes a row, scaled, down the column that starts at dst.
func transpose(dst, row []float32, scale float32) {
	for i := 0; i < len(row); i += 4 {
		from, to := (*[4]float32)(row[i:]), (*[3*HeadWidth + 1]float32)(dst[i*HeadWidth:])
		to[0], to[HeadWidth], to[2*HeadWidth], to[3*HeadWidth] = from[0]*scale, from[1]*scale, from[2]*scale, from[3]*scale
	}
}
