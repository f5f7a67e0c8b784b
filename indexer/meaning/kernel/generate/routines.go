package main

// The routines here take sizes in bytes. Most work on two vectors at a time, so that
// one's additions need not wait for the other's.

// pairs runs body on each vector of a row of floats, with 0 and 1 in turn.
func (f *function) pairs(i, size reg, body func(n vec, of func(reg) mem)) {
	width := 4 * f.shape().lanes
	f.loop(i, size, func() {
		for n := range vec(2) {
			body(n, func(base reg) mem { return mem{base, i, int(n) * width} })
		}
		f.increase(i, 2*width)
	})
}

// fold combines all the lanes of v and of the register after it.
func (f *function) fold(o op, v vec) {
	f.apply(o, v, v, v+1)
	f.reduce(o, v)
}

// normalize sets x to the layer norm of x + y. Its constants are 1/width and epsilon.
func normalize(out *file, m machine) {
	f := out.begin(m, "normalize", "x *float32, y *float32, gain *float32, bias *float32, size int, constants *[2]float32")
	const x, y, gain, bias, size, constants, i reg = 0, 1, 2, 3, 4, 5, 6
	const mean, variance, v, w, share vec = 0, 2, 4, 5, 6
	for r, name := range []string{"x", "y", "gain", "bias", "size", "constants"} {
		f.parameter(reg(r), name)
	}
	for n := range v {
		f.zero(n)
	}
	f.broadcast(share, at(constants, 0))
	f.pairs(i, size, func(n vec, of func(reg) mem) {
		f.load(v, of(x))
		f.load(w, of(y))
		f.apply(add, v, v, w)
		f.store(of(x), v)
		f.apply(add, mean+n, mean+n, v)
	})
	f.fold(add, mean)
	f.apply(mul, mean, mean, share)
	f.pairs(i, size, func(n vec, of func(reg) mem) {
		f.load(v, of(x))
		f.apply(sub, v, v, mean)
		f.accumulate(variance+n, v, v)
	})
	f.fold(add, variance)
	f.broadcast(v, at(constants, 4))
	f.horner(variance, share, v)
	f.squareRoot(variance)
	f.constant(v, 1)
	f.apply(div, share, v, variance)
	f.pairs(i, size, func(_ vec, of func(reg) mem) {
		f.load(v, of(x))
		f.apply(sub, v, v, mean)
		f.apply(mul, v, v, share)
		f.load(w, of(gain))
		f.load(variance, of(bias))
		f.accumulate(variance, v, w)
		f.store(of(x), variance)
	})
	f.leave()
}

// quantize spreads a row's range over the values of a byte.
func quantize(out *file, m machine) {
	f := out.begin(m, "quantize", "out *uint8, span *Range, x *float32, size int")
	const dst, span, x, size, i reg = 0, 1, 2, 3, 4
	const least, most, v, step vec = 0, 2, 4, 5
	for r, name := range []string{"out", "span", "x", "size"} {
		f.parameter(reg(r), name)
	}
	for n := range v {
		f.load(n, at(x, 0))
	}
	f.pairs(i, size, func(n vec, of func(reg) mem) {
		f.load(v, of(x))
		f.apply(minimum, least+n, least+n, v)
		f.apply(maximum, most+n, most+n, v)
	})
	f.fold(minimum, least)
	f.fold(maximum, most)
	f.apply(sub, step, most, least)
	f.constant(v, 1.0/255)
	f.constant(most, 1e-20) // A constant row must not divide by zero.
	f.horner(step, v, most)
	f.storeFirst(at(span, 0), least)
	f.storeFirst(at(span, 4), step)
	f.constant(v, 1)
	f.apply(div, step, v, step)
	f.pairs(i, size, func(_ vec, of func(reg) mem) {
		f.load(v, of(x))
		f.apply(sub, v, v, least)
		f.apply(mul, v, v, step)
		f.storeBytes(at(dst, 0), v)
		f.increase(dst, f.shape().lanes)
	})
	f.leave()
}

// constants puts values in the registers from first on.
func (f *function) constants(first vec, values ...float32) {
	for n, value := range values {
		f.constant(first+vec(n), value)
	}
}

// polynomial evaluates at x the terms whose coefficients, the highest first, are in
// the registers from first on.
func (f *function) polynomial(p, x, first vec, terms int) {
	f.apply(maximum, p, first, first) // A copy.
	for n := range vec(terms - 1) {
		f.horner(p, x, first+n+1)
	}
}

// gelu multiplies x by the normal distribution function of x. That is taken as
// 1/2 + x*P(x²), a least-squares fit that reaches 0 and 1 at ±3.9.
func gelu(out *file, m machine) {
	f := out.begin(m, "gelu", "x *float32, size int")
	const x, size, i reg = 0, 1, 2
	const v, clamped, square, p, low, high, half, terms vec = 0, 1, 2, 3, 4, 5, 6, 7
	f.parameter(x, "x")
	f.parameter(size, "size")
	f.constants(low, -3.9, 3.9, 0.5)
	f.constants(terms, 2.7856746e-08, -1.8510124e-06, 5.28321727e-05, -8.60034574e-04, 8.9903354e-03, -6.50448129e-02, 0.398223546)
	f.pairs(i, size, func(_ vec, of func(reg) mem) {
		f.load(v, of(x))
		f.apply(maximum, v, v, low)
		f.apply(minimum, clamped, v, high)
		f.apply(mul, square, clamped, clamped)
		f.polynomial(p, square, terms, 7)
		f.horner(p, clamped, half)
		f.apply(mul, v, v, p)
		f.store(of(x), v)
	})
	f.leave()
}

// softmax works down two vectors' worth of columns, in rows of 32 floats. Its powers
// are of 2: adding 1.5*2²³ rounds a number and leaves the integer in the low bits,
// and a polynomial gives the power of the fraction.
func softmax(out *file, m machine) {
	f := out.begin(m, "softmax", "x *float32, size int")
	const x, size, i reg = 0, 1, 2
	const most, total, v, whole, p, floor, rounder, terms vec = 0, 2, 4, 5, 6, 7, 8, 9
	f.parameter(x, "x")
	f.parameter(size, "size")
	cell := func(n vec) mem { return mem{x, i, 4 * f.shape().lanes * int(n)} }
	down := func(body func(n vec)) {
		f.loop(i, size, func() {
			body(0)
			body(1)
			f.increase(i, 4*32)
		})
	}
	// The floor keeps the products with these weights clear of denormals.
	f.constants(most, -3e38, -3e38, 0, 0)
	f.constants(floor, -60, 1.5*(1<<23))
	f.constants(terms, 0.00956052956, 0.0559172065, 0.240249822, 0.693121947, 0.99999919)
	down(func(n vec) {
		f.load(v, cell(n))
		f.apply(maximum, most+n, most+n, v)
	})
	down(func(n vec) {
		f.load(v, cell(n))
		f.apply(sub, v, v, most+n)
		f.apply(maximum, v, v, floor)
		f.apply(add, whole, v, rounder)
		f.apply(sub, p, whole, rounder)
		f.apply(sub, v, v, p)
		f.polynomial(p, v, terms, 5)
		f.toExponent(whole)
		f.apply(addIntegers, p, p, whole)
		f.store(cell(n), p)
		f.apply(add, total+n, total+n, p)
	})
	f.constant(v, 1)
	f.apply(div, total, v, total)
	f.apply(div, total+1, v, total+1)
	down(func(n vec) {
		f.load(v, cell(n))
		f.apply(mul, v, v, total+n)
		f.store(cell(n), v)
	})
	f.leave()
}
