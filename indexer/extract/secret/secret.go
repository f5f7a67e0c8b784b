// Package secret finds the credentials in a text, and masks them.
//
// It knows private keys, the shapes of well-known tokens, passwords in URLs, and
// values that a name such as "password" stands before. A mask never spans a line
// end, so masked text keeps its line numbers. Time is linear in the text.
//
// Whether a value is masked depends on that value and what stands around it,
// never on its being equal to another. Otherwise whoever may add guesses to a
// document would learn which is right.
package secret

import (
	"bytes"
	"cmp"
	"slices"
)

// Mark stands in masked text for each secret, or each line of one.
const Mark = "[secret]"

// Reach is how much text on either side of a place decides whether it is masked. Only
// the header of a table reaches further.
const Reach = 64 << 10

// A Span is a secret, or one line of it.
type Span struct {
	Start, End int
	// rule tells apart the ways in which a secret is recognised.
	rule rule
}

type rule struct {
	kind     uint8
	strength strength
	// quote is the character that ends the value, if one does.
	quote byte
}

const (
	privateKey = iota
	knownToken
	urlPassword
	quotedValue
	lineValue
	blockValue
	wordValue
	cellValue
	listValue
)

// Find returns the secrets of a UTF-8 text, in order and without overlaps.
func Find(text []byte, syntax Syntax) []Span { return find(text, syntax).merged() }

func (f *finder) merged() []Span {
	slices.SortStableFunc(f.spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	merged := f.spans[:0]
	for _, s := range f.spans {
		if last := len(merged) - 1; last >= 0 && s.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// InWideText looks into UTF-16 and UTF-32, in which ASCII is ASCII but for its zeros.
func InWideText(data []byte, syntax Syntax) bool {
	return bytes.Count(data, []byte{0}) > len(data)/10 && len(Find(bytes.ReplaceAll(data, []byte{0}, nil), syntax)) > 0
}

// Covers reports whether each of inner lies within one of outer.
func Covers(outer, inner []Span) bool {
	for _, s := range inner {
		for len(outer) > 0 && outer[0].End < s.End {
			outer = outer[1:]
		}
		if len(outer) == 0 || outer[0].Start > s.Start {
			return false
		}
	}
	return true
}

// Apply returns text with a Mark for each span. Without spans it is not copied.
func Apply(text []byte, spans []Span) []byte {
	if len(spans) == 0 {
		return text
	}
	masked, done := make([]byte, 0, len(text)), 0
	for _, s := range spans {
		masked, done = append(append(masked, text[done:s.Start]...), Mark...), s.End
	}
	return append(masked, text[done:]...)
}

// Mask returns a UTF-8 text with its secrets masked, and whether it had any.
func Mask(text []byte, syntax Syntax) (masked []byte, found bool) {
	spans := Find(text, syntax)
	return Apply(text, spans), len(spans) > 0
}

// MaskString masks a title, a name or a field's value.
func MaskString(s string) string {
	if masked, found := Mask([]byte(s), Prose); found {
		return string(masked)
	}
	return s
}

// MaskPiece masks window[start:end], a piece of a text that is too long to hold.
// The window has Reach bytes on either side of the piece, or all that there are.
// A secret is marked in the piece that it starts in, so the masked pieces add up
// to the masked text.
func MaskPiece(window []byte, start, end int, syntax Syntax) (masked []byte, found bool) {
	var inside []Span
	from := start
	for _, s := range Find(window, syntax) {
		switch {
		case s.End <= start || s.Start >= end:
		case s.Start < start:
			from = min(s.End, end)
		default:
			inside = append(inside, Span{Start: s.Start - from, End: min(s.End, end) - from})
		}
	}
	return Apply(window[from:end], inside), from > start || len(inside) > 0
}

// MoveOffsets turns rising offsets into a text into those of the masked text. One
// within a secret comes to lie at its Mark.
func MoveOffsets(spans []Span, offsets []*int) {
	shift := 0
	for _, offset := range offsets {
		for len(spans) > 0 && spans[0].End <= *offset {
			shift += len(Mark) - (spans[0].End - spans[0].Start)
			spans = spans[1:]
		}
		if len(spans) > 0 {
			*offset = min(*offset, spans[0].Start)
		}
		*offset += shift
	}
}
