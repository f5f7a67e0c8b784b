package snippet

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"inseam/indexer/outline"
	"inseam/query/match"
)

// lead is the share of a snippet of prose that goes before its best sentence.
const lead = 0.3

// Cut returns a snippet of at most chars characters that lies within bounds. It has
// the core and the sentences around it, or if the core is too long, its part from
// just before the focus.
func (t *Text) Cut(core, focus, bounds outline.Span, chars int) outline.Span {
	s := t.trim(outline.Span{Start: max(core.Start, bounds.Start), End: min(core.End, bounds.End)})
	left := chars - t.chars(s)
	if left < 0 {
		return t.trim(t.shorten(s, focus, chars))
	}
	for before, backward, forward := 0, true, true; backward || forward; {
		// In code, the lines before are taken only while they match, as a comment on the core does.
		share := lead * float64(chars-left-t.chars(core))
		if t.Syntax == outline.Code {
			share = lead * float64(chars)
		}
		if backward && (!forward || float64(before) < share) {
			start := t.previous(s.Start, bounds.Start)
			more := t.chars(outline.Span{Start: start, End: s.Start})
			if backward = start < s.Start && more <= left; backward {
				s.Start, left, before = start, left-more, before+more
			}
			continue
		}
		end := t.next(s.End, bounds.End)
		more := t.chars(outline.Span{Start: s.End, End: end})
		if forward = end > s.End && more <= left; forward {
			s.End, left = end, left-more
		}
	}
	return t.trim(s)
}

// previous returns the start of the sentence before start, or start if that is better
// left out: it is in another section, or is a line that has nothing of the query.
func (t *Text) previous(start, floor int) int {
	before := bytes.TrimRightFunc(t.Bytes[floor:start], unicode.IsSpace)
	if len(before) == 0 || t.isHeading(start) || t.isLabel(start) {
		return start
	}
	// In code, an empty line ends what belongs together.
	if t.Syntax == outline.Code && bytes.Count(t.Bytes[floor+len(before):start], []byte{t.LineEnd}) > 1 {
		return start
	}
	from := t.startBefore(floor+len(before)-1, floor)
	if last := before[len(before)-1]; t.Syntax.Prose() && (closes[last] != 0 || last == ':' || last >= utf8.RuneSelf) || t.hasMark(from, start) {
		return from
	}
	return start
}

// next returns the end of the sentence after end, or end if that starts another section.
func (t *Text) next(end, ceiling int) int {
	from := ceiling - len(bytes.TrimLeftFunc(t.Bytes[end:ceiling], unicode.IsSpace))
	if from == ceiling || t.isHeading(from) && !t.isHeading(t.startBefore(end-1, 0)) {
		return end
	}
	return t.trim(outline.Span{Start: from, End: min(t.endAfter(from), ceiling)}).End
}

func (t *Text) isHeading(offset int) bool {
	return t.Syntax == outline.Markdown && t.Bytes[offset] == '#' && (offset == 0 || t.Bytes[offset-1] == t.LineEnd)
}

// isLabel reports whether a paragraph of a few words without a stop starts at an offset,
// such as a term above its definition. What comes before it is about something else.
func (t *Text) isLabel(offset int) bool {
	const longest = 60
	label, _, ends := bytes.Cut(t.Bytes[offset:min(offset+longest, len(t.Bytes))], []byte("\n\n"))
	return t.Syntax == outline.Markdown && ends && bytes.HasSuffix(t.Bytes[:offset], []byte("\n\n")) &&
		!bytes.Contains(label, []byte("\n")) && !endsSentence(label)
}

func (t *Text) hasMark(start, end int) bool {
	for _, m := range t.Marks {
		if m.Start >= start {
			return m.Start < end
		}
	}
	return false
}

// shorten returns chars characters of s, with as much of the focus as fits.
func (t *Text) shorten(s, focus outline.Span, chars int) outline.Span {
	focus.Start = min(max(focus.Start, s.Start), s.End)
	focus.End = min(max(focus.End, focus.Start), s.End)
	spare := max(0, chars-t.chars(focus))
	from := max(s.Start, min(Back(t.Bytes, focus.Start, spare/3), Back(t.Bytes, s.End, chars)))
	if from > s.Start {
		from = wordStart(t.Bytes, from, focus.Start)
	}
	to := min(Forward(t.Bytes, from, chars), s.End)
	if focus.End > to {
		focus.End = from + 1
	}
	return outline.Span{Start: from, End: wordEnd(t.Bytes, focus.End, to)}
}

func (t *Text) chars(s outline.Span) int { return utf8.RuneCount(t.Bytes[s.Start:s.End]) }

func (t *Text) trim(s outline.Span) outline.Span {
	s.End = max(s.End, s.Start)
	s.Start = s.End - len(bytes.TrimLeftFunc(t.Bytes[s.Start:s.End], unicode.IsSpace))
	s.End = s.Start + len(bytes.TrimRightFunc(t.Bytes[s.Start:s.End], unicode.IsSpace))
	return s
}

// Forward returns the offset so many characters after from.
func Forward(text []byte, from, chars int) int {
	for ; chars > 0 && from < len(text); chars-- {
		_, size := utf8.DecodeRune(text[from:])
		from += size
	}
	return from
}

// Back returns the offset so many characters before from.
func Back(text []byte, from, chars int) int {
	for ; chars > 0 && from > 0; chars-- {
		_, size := utf8.DecodeLastRune(text[:from])
		from -= size
	}
	return from
}

// Highlights merges the marks that lie within a span, and counts from its start.
func Highlights(marks []match.Mark, within outline.Span) (spans []outline.Span) {
	for _, m := range marks {
		if m.Start < within.Start || m.End > within.End {
			continue
		}
		span := outline.Span{Start: m.Start - within.Start, End: m.End - within.Start}
		for n := len(spans); n > 0 && span.Start <= spans[n-1].End; n-- {
			span = outline.Span{Start: min(span.Start, spans[n-1].Start), End: max(span.End, spans[n-1].End)}
			spans = spans[:n-1]
		}
		spans = append(spans, span)
	}
	return spans
}
