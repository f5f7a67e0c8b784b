// Package passage cuts a stored text into the passages that are ranked, shown and
// embedded.
//
// Passages cover the text without gaps or overlaps. They end at sections and pages
// where they can. Elsewhere the place of a cut depends on the words around it and
// hardly on their offset, so an edit changes only the passages near it.
package passage

import (
	"bytes"
	"hash/crc32"
	"slices"
	"unicode"
	"unicode/utf8"

	"inseam/indexer/outline"
)

// MaxCount is the most passages that a text has. Those of a very long one are larger.
const MaxCount = 1 << 15

// Size bounds passages, in bytes.
type Size struct {
	// A new section or page starts a passage once the one before has Section bytes.
	// A stretch of over Max bytes without one is cut after at least Min.
	Section, Min, Max int
}

// The sizes that the index uses. Code and data have far more different words to a
// byte than prose, so smaller passages would cost much room.
var (
	proseSize = Size{Section: 500, Min: 1200, Max: 3200}
	codeSize  = Size{Section: 5000, Min: 5000, Max: 10000}
)

// Cut returns the passages that the index has for a text. An empty text has one.
func Cut(text []byte, o *outline.Outline) []outline.Span {
	if o.Syntax == outline.Code {
		return CutTo(codeSize, text, o)
	}
	return CutTo(proseSize, text, o)
}

// CutTo is Cut for passages of another size.
func CutTo(size Size, text []byte, o *outline.Outline) (passages []outline.Span) {
	for len(text)/size.Section >= MaxCount {
		size.Section *= 2
		size.Min = max(size.Min, size.Section)
		size.Max = max(size.Max, 2*size.Min)
	}
	start := 0
	cutAt := func(end int) { passages, start = append(passages, outline.Span{Start: start, End: end}), end }
	for _, end := range append(divisions(o), len(text)) {
		end = min(end, len(text))
		for end-start > size.Max {
			// The rest is left long enough to be a passage too.
			cutAt(breakBetween(text, start+size.Min, max(start+size.Min, min(start+size.Max, end-size.Section))))
		}
		if end-start >= size.Section {
			cutAt(end)
		}
	}
	if start < len(text) || passages == nil {
		cutAt(len(text))
	}
	return passages
}

// divisions returns the offsets at which sections and pages start, in order.
func divisions(o *outline.Outline) []int {
	offsets := append(make([]int, 0, len(o.Pages)+len(o.Sections)+1), o.Pages...)
	for _, s := range o.Sections {
		offsets = append(offsets, s.Start)
	}
	slices.Sort(offsets)
	return offsets
}

// breaks are what a passage may end with, best first.
var breaks = [][]byte{
	[]byte("\n\n"), []byte("\n\r\n"), []byte(".\n"), []byte(".\r\n"), []byte("\n"), []byte("\r"),
	[]byte(". "), []byte("。"), []byte(" "), []byte("，"), []byte(","), []byte(";"), []byte(">"), []byte("\t"),
}

// breakBetween returns the best place to cut from from to to. Among equals it takes
// the one before the text with the least hash, which a shifted window still finds.
func breakBetween(text []byte, from, to int) int {
	const hashed = 24
	for _, mark := range breaks {
		best, least := -1, uint32(0)
		for at := from; ; {
			i := bytes.Index(text[at:to], mark)
			if i < 0 {
				break
			}
			at += i + len(mark)
			if hash := crc32.ChecksumIEEE(text[at:min(at+hashed, len(text))]); (best < 0 || hash < least) && !inDividedWord(text[:at]) {
				best, least = at, hash
			}
		}
		if best >= 0 {
			return best
		}
	}
	// JSON may spell a whole text in escapes, which are read only where they are whole.
	if start := max(from, to-len(`\u0000`)); bytes.Contains(text[start:to], []byte{'\\'}) {
		return start + bytes.LastIndexByte(text[start:to], '\\')
	}
	for i := 0; i < utf8.UTFMax-1 && to < len(text) && !utf8.RuneStart(text[to]); i++ {
		to++
	}
	return to
}

// inDividedWord reports whether text ends between the halves of a word that a hyphen
// divides at the end of a line. The word is found only if one passage has both.
func inDividedWord(text []byte) bool {
	line := bytes.TrimRight(text, " \t")
	half, divided := bytes.CutSuffix(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), []byte("-"))
	last, _ := utf8.DecodeLastRune(half)
	return divided && len(half)+1 < len(line) && unicode.IsLetter(last)
}
