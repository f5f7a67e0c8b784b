package storage

import (
	"encoding/binary"
	"errors"
	"time"
)

// ErrDamaged marks what cannot be read back as it was stored.
var ErrDamaged = errors.New("the store is damaged; run inseam verify")

// A codec reads or writes the values that are too many for JSON. Each such type
// lists its fields once, in a method that serves both directions.
type codec struct {
	writing bool
	out     []byte
	// in is a string so that the decoded strings share its one allocation.
	in  string
	bad bool
}

type coded interface{ fields(*codec) }

func encode(v coded) []byte {
	c := codec{writing: true, out: make([]byte, 0, 128)}
	v.fields(&c)
	return c.out
}

func decode(data []byte, v coded) error {
	c := codec{in: string(data)}
	v.fields(&c)
	for c.in != "" && !c.bad {
		c.nextTagged() // A later release may have added it.
	}
	if c.bad {
		return ErrDamaged
	}
	return nil
}

func (c *codec) take(n uint64) string {
	if n > uint64(len(c.in)) {
		c.bad, n = true, 0
	}
	taken := c.in[:n]
	c.in = c.in[n:]
	return taken
}

func number[N ~uint64 | ~int64 | ~uint32 | ~uint8](c *codec, n *N) {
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

func (c *codec) text(s *string) { text(c, s) }

func text[S ~string](c *codec, s *S) {
	size := uint64(len(*s))
	number(c, &size)
	if c.writing {
		c.out = append(c.out, *s...)
	} else {
		*s = S(c.take(size))
	}
}

func flag(c *codec, b *bool) { c.flags(b) }

// tagged is a field that a value need not have. Such fields follow the fixed ones,
// each as its tag, its length and its bytes, and a zero one is left out. So adding
// one needs no new format. A tag is never used again for something else.
func tagged[T comparable](c *codec, tag uint64, field *T, code func(*codec, *T)) {
	var zero T
	if c.writing && *field != zero {
		inner := codec{writing: true}
		code(&inner, field)
		body := string(inner.out)
		number(c, &tag)
		text(c, &body)
	} else if !c.writing {
		*field = zero
		for rest := *c; rest.in != "" && !rest.bad; {
			if found, body := rest.nextTagged(); found == tag {
				inner := &codec{in: body}
				code(inner, field)
				c.bad = c.bad || inner.bad
			}
		}
	}
}

func (c *codec) nextTagged() (tag uint64, body string) {
	number(c, &tag)
	text(c, &body)
	return tag, body
}

func (c *codec) array(b []byte) {
	if c.writing {
		c.out = append(c.out, b...)
	} else {
		copy(b, c.take(uint64(len(b))))
	}
}

func (c *codec) flags(flags ...*bool) {
	var bits uint8
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(c, &bits)
	if !c.writing {
		for i, flag := range flags {
			*flag = bits&(1<<i) != 0
		}
	}
}

// time keeps seconds and nanoseconds apart, since files carry dates that
// nanoseconds alone cannot hold.
func (c *codec) time(t *time.Time) {
	seconds, nanos := t.Unix(), int64(t.Nanosecond())
	number(c, &seconds)
	number(c, &nanos)
	if !c.writing {
		*t = time.Unix(seconds, nanos).UTC()
	}
}
