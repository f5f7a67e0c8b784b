package secret

import "slices"

// Cutter tells where a text may be cut into two that are masked each on its own.
type Cutter struct {
	text   []byte
	syntax Syntax
	spans  []Span
	tables []table
}

// NewCutter returns the Cutter of a text, which has Reach bytes after any cut that is tried.
func NewCutter(text []byte, syntax Syntax) *Cutter {
	f := find(text, syntax)
	return &Cutter{text, syntax, f.merged(), f.values.tables.found}
}

// Header returns the lines that must be repeated after a cut: the header of the table
// with a column of secrets that the cut is in. Elsewhere it is empty.
func (c *Cutter) Header(cut int) Span {
	for _, t := range c.tables {
		if t.header.End <= cut && cut < t.end {
			return t.header
		}
	}
	return Span{}
}

// Keeps reports whether each secret is still found after a cut, with the Header repeated.
func (c *Cutter) Keeps(cut int) bool {
	near := slices.DeleteFunc(slices.Clone(c.spans), func(s Span) bool { return s.End <= cut-Reach || s.Start >= cut+Reach })
	if len(near) == 0 {
		return true
	}
	h := c.Header(cut)
	rest := slices.Concat(c.text[h.Start:h.End], c.text[cut:min(cut+2*Reach, len(c.text))])
	return Covers(append(Find(c.text[:cut], c.syntax), FindAfter(rest, h.End-h.Start, cut, c.syntax)...), near)
}

// FindAfter returns the secrets of a text that lie after its repeated header. Their
// places are those in a longer text, in which what follows the header is at offset.
func FindAfter(text []byte, header, offset int, syntax Syntax) (spans []Span) {
	for _, s := range Find(text, syntax) {
		if s.Start >= header {
			spans = append(spans, Span{Start: s.Start - header + offset, End: s.End - header + offset})
		}
	}
	return spans
}
