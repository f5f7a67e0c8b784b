package kernel

import "math"

// Linear is a quantised linear layer.
type Linear struct {
	// Weights is in panels of 16 outputs. A panel has four inputs' weights for each
	// of its outputs, then the next four inputs'.
	Weights []int8
	// For each output: what a weight of 1 stands for, the sum of its weights, and its bias.
	Scale, Sum, Bias []float32
}

func (l *Linear) inputs() int { return len(l.Weights) / len(l.Bias) }

func weightIndex(output, input, inputs int) int {
	return output/16*16*inputs + input/4*64 + output%16*4 + input%4
}

// NewLinear quantises a layer whose weights have a row for each output.
func (s *Set) NewLinear(weights, bias []float32) *Linear {
	outputs, inputs := len(bias), len(weights)/len(bias)
	l := &Linear{aligned[int8](len(weights)), make([]float32, outputs), make([]float32, outputs), bias}
	row := make([]int8, inputs)
	for output := range outputs {
		l.Scale[output] = Round(row, weights[output*inputs:][:inputs], s.WeightLimit)
		for input, w := range row {
			l.Weights[weightIndex(output, input, inputs)] = w
			l.Sum[output] += float32(w)
		}
	}
	return l
}

// Round scales x so that it reaches limit, rounds it into out, and returns what 1 stands for.
func Round(out []int8, x []float32, limit int) float32 {
	largest := float32(1e-20)
	for _, v := range x {
		largest = max(largest, v, -v)
	}
	scale := largest / float32(limit)
	for i, v := range x {
		out[i] = int8(math.RoundToEven(float64(v / scale)))
	}
	return scale
}

// Multiply sets out to the layer's outputs for the rows of a.
func (s *Set) Multiply(out Matrix, a *Bytes, l *Linear) {
	depth, outputs := a.columns, len(l.Bias)
	if depth != l.inputs() || outputs != out.Columns || len(out.Data) < (a.rows+SpareRows)*out.Stride {
		panic("kernel: the matrices do not fit the layer")
	}
	if s.lanes == 0 {
		multiply(out, a, l)
		return
	}
	t := s.integer
	for column := 0; column < outputs; column += t.columns {
		// The weights are too many for the nearer caches, so the next are fetched meanwhile.
		ahead, last := column+t.columns, min(column+2*t.columns, outputs)-16
		for row := 0; row < a.rows; row += t.rows {
			routine := s.multiply
			if a.rows-row <= t.rows/2 {
				routine = s.half
			}
			routine(&out.Data[row*out.Stride+column], 4*out.Stride, &a.data[row*depth], &a.ranges[row],
				&l.Weights[column*depth], &l.Weights[min(ahead, last)*depth], depth, &l.Scale[column], &l.Sum[column], &l.Bias[column])
			ahead += 16
		}
	}
}
