package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(r *rand.Rand, x []float32, spread float64) []float32 {
	for i := range x {
		x[i] = float32(r.NormFloat64() * spread)
	}
	return x
}

func randomMatrix(r *rand.Rand, rows, columns int, spread float64) Matrix {
	m := NewMatrix(rows, columns)
	random(r, m.Data, spread)
	return m
}

func clone(m Matrix) Matrix { return Matrix{slices.Clone(m.Data), m.Columns, m.Stride} }

func near(t *testing.T, what string, got, want Matrix, rows int, tolerance float64) {
	t.Helper()
	for i := range rows {
		for j, w := range want.Row(i) {
			if g := got.Row(i)[j]; !(math.Abs(float64(g-w)) <= tolerance*(1+math.Abs(float64(w)))) {
				t.Fatalf("%s of %d rows: [%d][%d] is %v, want %v", what, rows, i, j, g, w)
			}
		}
	}
}

func TestVectorRoutinesAgreeWithPlainGo(t *testing.T) {
	plain := &Set{}
	for _, s := range vectorSets() {
		t.Run(s.Name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for _, rows := range []int{1, 2, 3, 4, 5, 6, 7, 17, 32, 33, 70} {
				in, outs := Width*(1+r.IntN(4)), Width*(1+r.IntN(3))
				x := randomMatrix(r, rows, in, 4)
				clear(x.Row(rows / 2))

				got, want := clone(x), clone(x)
				s.GELU(got, rows)
				plain.GELU(want, rows)
				near(t, "GELU", got, want, rows, 1e-3)

				norm := NewNorm(random(r, make([]float32, in), 1), random(r, make([]float32, in), 1), 1e-12)
				got, want = clone(x), clone(x)
				s.Normalize(got, x, rows, norm)
				plain.Normalize(want, x, rows, norm)
				near(t, "Normalize", got, want, rows, 1e-5)

				bytes := NewBytes(rows, in)
				s.Quantize(bytes, x, rows)
				for i, span := range bytes.ranges[:rows] {
					for j, v := range x.Row(i) {
						back := span.Least + span.Step*float32(bytes.data[i*in+j])
						if !(math.Abs(float64(back-v)) <= 0.501*float64(span.Step)) || span.Step > 0.2 {
							t.Fatalf("%v is quantised as %v, in steps of %v", v, back, span.Step)
						}
					}
				}

				weights := random(r, make([]float32, in*outs), 0.1)
				for i := range in { // The largest sums that there can be.
					weights[i], weights[in+i], bytes.data[i] = 0.01, -0.01, 255
				}
				layer := s.NewLinear(weights, random(r, make([]float32, outs), 1))
				got, want = NewMatrix(rows, outs), NewMatrix(rows, outs)
				s.Multiply(got, bytes, layer)
				plain.Multiply(want, bytes, layer)
				near(t, "Multiply", got, want, rows, 1e-4)

				for _, heads := range []int{in / 32, in / 64} {
					a := NewAttention(rows, in, heads)
					a.Query, a.Key, a.Value = x, randomMatrix(r, rows, in, 3), randomMatrix(r, rows, in, 1)
					for _, queries := range []int{1, rows} {
						got, want = NewMatrix(rows, in), NewMatrix(rows, in)
						s.Attend(got, a, queries, rows)
						plain.Attend(want, a, queries, rows)
						near(t, "Attend", got, want, queries, 1e-4)
					}
				}
			}
		})
	}
}

func TestQuantisedProductIsNearTheExactOne(t *testing.T) {
	const rows, in, outs = 3, 128, 64
	r := rand.New(rand.NewPCG(3, 4))
	x, weights, bias := randomMatrix(r, rows, in, 1), random(r, make([]float32, in*outs), 0.1), random(r, make([]float32, outs), 1)
	want := NewMatrix(rows, outs)
	for i := range rows {
		for j := range outs {
			want.Row(i)[j] = Dot(x.Row(i), weights[j*in:]) + bias[j]
		}
	}
	for _, s := range Sets() {
		bytes, got := NewBytes(rows, in), NewMatrix(rows, outs)
		s.Quantize(bytes, x, rows)
		s.Multiply(got, bytes, s.NewLinear(weights, bias))
		near(t, s.Name, got, want, rows, 0.08)
	}
}
