package main

// multiply computes one tile of activations times weights, and scales it to floats.
// While it runs it prefetches 16*depth bytes from ahead. Strides are in bytes.
func multiply(out *file, m machine, name string, t tile) {
	f := out.begin(m, name, "out *float32, stride int, a *uint8, ranges *Range, w *int8, ahead *int8, depth int, scale *float32, sum *float32, bias *float32")
	s := f.shape()
	const depth, i, ahead, firstPanel, firstRow reg = 0, 1, 2, 3, 7
	acc := func(row, v int) vec { return vec(row*t.vectors + v) }
	weights := acc(t.rows, 0)
	a := weights + vec(t.vectors)
	panels := reg(t.vectors * s.lanes / 16)

	f.parameter(depth, "depth")
	f.parameter(ahead, "ahead")
	f.parameter(firstPanel, "w")
	f.sum(i, depth, depth)
	for range 3 {
		f.sum(i, i, i) // A panel has 16*depth bytes.
	}
	for p := firstPanel + 1; p < firstPanel+panels; p++ {
		f.sum(p, p-1, i)
	}
	f.parameter(firstRow, "a")
	for r := firstRow + 1; r < firstRow+reg(t.rows); r++ {
		f.sum(r, r-1, depth)
	}
	for v := range weights {
		f.zero(v)
	}
	f.prepareDot()
	f.loop(i, depth, func() {
		for v := range t.vectors {
			column := v * s.lanes
			f.load(weights+vec(v), at(firstPanel+reg(column/16), column%16*4))
		}
		f.prefetch(ahead)
		for row := range t.rows {
			f.activations(a, indexed(firstRow+reg(row), i))
			for v := range t.vectors {
				f.dot(acc(row, v), a, weights+vec(v))
			}
		}
		for p := range panels {
			f.increase(firstPanel+p, 64)
		}
		f.increase(ahead, 64)
		f.increase(i, 4)
	})

	// out = (acc*step + least*sum)*scale + bias, for the row's step and least.
	const dst, stride, ranges, scale, sum, bias reg = 0, 1, 2, 3, 4, 5
	for r, name := range []string{"out", "stride", "ranges", "scale", "sum", "bias"} {
		f.parameter(reg(r), name)
	}
	step, least, x, y := weights, weights+1, weights+2, weights+3
	for row := range t.rows {
		f.broadcast(least, at(ranges, 8*row))
		f.broadcast(step, at(ranges, 8*row+4))
		if s.signedDot {
			f.constant(x, 128)
			f.accumulate(least, step, x)
		}
		for v := range t.vectors {
			result, offset := acc(row, v), 4*v*s.lanes
			f.toFloat(result)
			f.apply(mul, result, result, step)
			f.load(x, at(sum, offset))
			f.accumulate(result, least, x)
			f.load(x, at(scale, offset))
			f.load(y, at(bias, offset))
			f.accumulate(y, result, x)
			f.store(at(dst, offset), y)
		}
		f.sum(dst, dst, stride)
	}
	f.leave()
}

// product computes one tile of a times b, in floats. An element of a is aRow bytes
// from the one above it and aStep from the one before it, and a row spans aEnd.
func product(out *file, m machine) {
	f := out.begin(m, "product", "out *float32, stride int, a *float32, aRow int, aStep int, aEnd int, b *float32, bRow int")
	s := f.shape()
	t := s.floats
	const i, end, step, b, bRow, firstRow reg = 0, 1, 2, 3, 4, 5
	acc := func(row, v int) vec { return vec(row*t.vectors + v) }
	right := acc(t.rows, 0)
	left := right + vec(t.vectors)

	f.parameter(firstRow, "a")
	f.parameter(step, "aRow")
	for r := firstRow + 1; r < firstRow+reg(t.rows); r++ {
		f.sum(r, r-1, step)
	}
	f.parameter(step, "aStep")
	f.parameter(end, "aEnd")
	f.parameter(b, "b")
	f.parameter(bRow, "bRow")
	for v := range right {
		f.zero(v)
	}
	f.loop(i, end, func() {
		for v := range t.vectors {
			f.load(right+vec(v), at(b, 4*v*s.lanes))
		}
		for row := range t.rows {
			f.broadcast(left, indexed(firstRow+reg(row), i))
			for v := range t.vectors {
				f.accumulate(acc(row, v), left, right+vec(v))
			}
		}
		f.sum(b, b, bRow)
		f.sum(i, i, step)
	})
	const dst, stride reg = 0, 1
	f.parameter(dst, "out")
	f.parameter(stride, "stride")
	for row := range t.rows {
		for v := range t.vectors {
			f.store(at(dst, 4*v*s.lanes), acc(row, v))
		}
		f.sum(dst, dst, stride)
	}
	f.leave()
}
