package kernel

import (
	"math"
	"slices"
)

func quantize(out []uint8, x []float32) Range {
	least := slices.Min(x)
	step := (slices.Max(x)-least)/255 + 1e-20
	for i, v := range x {
		out[i] = uint8((v-least)/step + 0.5)
	}
	return Range{least, step}
}

func multiply(out Matrix, a *Bytes, l *Linear) {
	depth := a.columns
	for first := 0; first < out.Columns; first += 16 {
		panel := l.Weights[first*depth:][:16*depth]
		for i, span := range a.ranges[:a.rows] {
			var sums [16]int32
			for k, row := 0, a.data[i*depth:]; k < depth; k += 4 {
				x0, x1, x2, x3 := int32(row[k]), int32(row[k+1]), int32(row[k+2]), int32(row[k+3])
				w := (*[64]int8)(panel[16*k:])
				for j := range sums {
					sums[j] += x0*int32(w[4*j]) + x1*int32(w[4*j+1]) + x2*int32(w[4*j+2]) + x3*int32(w[4*j+3])
				}
			}
			for j, sum := range sums {
				j += first
				out.Row(i)[j] = (float32(sum)*span.Step+span.Least*l.Sum[j])*l.Scale[j] + l.Bias[j]
			}
		}
	}
}

func normalize(x, y []float32, n *Norm) {
	var mean, variance float32
	for i := range x {
		x[i] += y[i]
		mean += x[i]
	}
	mean /= float32(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	scale := float32(1 / math.Sqrt(float64(variance/float32(len(x))+n.constants[1])))
	for i, v := range x {
		x[i] = (v-mean)*scale*n.gain[i] + n.bias[i]
	}
}

func gelu(x []float32) {
	for i, v := range x {
		x[i] = v * float32(1+math.Erf(float64(v)/math.Sqrt2)) / 2
	}
}

func attend(out Matrix, a *Attention, rows, tokens int) {
	scores := a.scores[:tokens]
	for i := range rows {
		clear(out.Row(i))
		for head := 0; head < out.Columns; head += a.head {
			query, result := a.Query.Row(i)[head:head+a.head], out.Row(i)[head:head+a.head]
			for j := range scores {
				scores[j] = Dot(query, a.Key.Row(j)[head:]) / float32(math.Sqrt(float64(a.head)))
			}
			most, total := slices.Max(scores), float32(0)
			for j, score := range scores {
				scores[j] = float32(math.Exp(float64(score - most)))
				total += scores[j]
			}
			for j, score := range scores {
				for d, v := range a.Value.Row(j)[head : head+a.head] {
					result[d] += score / total * v
				}
			}
		}
	}
}

// Dot returns the dot product of a with the start of b.
func Dot(a, b []float32) (sum float32) {
	for i, v := range b[:len(a)] {
		sum += a[i] * v
	}
	return sum
}

// Unit scales a vector to length 1, unless it is zero.
func Unit(x []float32) {
	length := float32(math.Sqrt(float64(Dot(x, x)))) + 1e-30
	for i := range x {
		x[i] /= length
	}
}
