// Package codec is the binary encoding of the stored values that are too many, or
// read too often, for JSON. A type lists its fields once, in a method that both
// reads and writes them. The order of the fields is part of the store's format; a
// new field is added with Tagged.
package codec

import (
	"encoding/binary"
	"time"

	"inseam/storage/model"
)

// Value is a type that lists its fields.
type Value interface{ Code(*Codec) }

// Codec reads or writes one value.
type Codec struct {
	writing bool
	out     []byte
	// in is a string so that the decoded strings share its one allocation.
	in  string
	bad bool
}

// Encode returns v's bytes.
func Encode(v Value) []byte {
	c := Codec{writing: true, out: make([]byte, 0, 128)}
	v.Code(&c)
	return c.out
}

// Decode fills v from data, or fails with model.ErrDamaged. It passes over tagged
// fields that v does not know.
func Decode(data []byte, v Value) error {
	c := Codec{in: string(data)}
	v.Code(&c)
	for c.in != "" && !c.bad {
		c.nextTagged()
	}
	if c.bad {
		return model.ErrDamaged
	}
	return nil
}

// Writing tells the direction.
func (c *Codec) Writing() bool { return c.writing }

func (c *Codec) take(n uint64) string {
	if n > uint64(len(c.in)) {
		c.bad, n = true, 0
	}
	taken := c.in[:n]
	c.in = c.in[n:]
	return taken
}

// Number is a field that is an integer.
func Number[N ~uint64 | ~int64 | ~uint32 | ~uint8](c *Codec, n *N) {
	if c.writing {
		c.out = binary.AppendUvarint(c.out, uint64(*n))
		return
	}
	value, size := binary.Uvarint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	if size <= 0 {
		c.bad = true
		return
	}
	c.in, *n = c.in[size:], N(value)
}

// Text is a field that is a string or a slice of bytes. An empty one is read as
// the zero value.
func Text[S ~string | ~[]byte](c *Codec, s *S) {
	size := uint64(len(*s))
	Number(c, &size)
	switch {
	case c.writing:
		c.out = append(c.out, *s...)
	case size == 0:
		*s = *new(S)
	default:
		*s = S(c.take(size))
	}
}

// Array is a field of a fixed number of bytes.
func Array(c *Codec, b []byte) {
	if c.writing {
		c.out = append(c.out, b...)
	} else {
		copy(b, c.take(uint64(len(b))))
	}
}

// Flag is a field that is a boolean.
func Flag(c *Codec, flag *bool) { Flags(c, flag) }

// Flags is a field of up to eight booleans.
func Flags(c *Codec, flags ...*bool) {
	var bits uint8
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	Number(c, &bits)
	if !c.writing {
		for i, flag := range flags {
			*flag = bits&(1<<i) != 0
		}
	}
}

// Time is a field that is a time, which is read in UTC. Seconds and nanoseconds
// are kept apart, since files carry dates that nanoseconds alone cannot hold.
func Time(c *Codec, t *time.Time) {
	seconds, nanos := t.Unix(), int64(t.Nanosecond())
	Number(c, &seconds)
	Number(c, &nanos)
	if !c.writing {
		*t = time.Unix(seconds, nanos).UTC()
	}
}

// List is a field of items that take at least a byte each. An empty one is read
// as nil.
func List[T any](c *Codec, items *[]T, item func(*Codec, *T)) {
	count := uint64(len(*items))
	Number(c, &count)
	if !c.writing && count > 0 {
		if count > uint64(len(c.in)) {
			c.bad = true
			return
		}
		*items = make([]T, count)
	}
	for i := range *items {
		item(c, &(*items)[i])
	}
}

// Tagged is a field that a value need not have. Such fields follow all the others,
// each as its tag, its length and its bytes, and a zero one is left out. So adding
// one needs no new format. A tag is never used again for something else.
func Tagged[T comparable](c *Codec, tag uint64, field *T, code func(*Codec, *T)) {
	var zero T
	if c.writing {
		if *field != zero {
			body := Codec{writing: true}
			code(&body, field)
			Number(c, &tag)
			Text(c, &body.out)
		}
		return
	}
	*field = zero
	for rest := *c; rest.in != "" && !rest.bad; {
		if found, data := rest.nextTagged(); found == tag {
			body := Codec{in: data}
			code(&body, field)
			c.bad = c.bad || body.bad
		}
	}
}

func (c *Codec) nextTagged() (tag uint64, data string) {
	Number(c, &tag)
	Text(c, &data)
	return tag, data
}
