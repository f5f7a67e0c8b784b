package analysis

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Decoder gives a text as a person would see it: with the escapes of JSON spelt
// out, and without terminal codes, the timings of subtitles and base64. Stored
// text keeps all of those, so Source leads back into it. The zero Decoder is
// ready for use.
type Decoder struct {
	edits        []edit
	replacements []byte
	text         []byte
}

// edit replaces text[start:end].
type edit struct {
	start, end int
	with       []byte
	at         int // where with stands in the decoded text
}

// Decode returns the decoded text, which is valid until the next call, and
// whether it differs.
func (d *Decoder) Decode(text []byte) (decoded []byte, changed bool) {
	d.find(text)
	return d.apply(text)
}

// DecodeOtherwise is Decode for a text's second reading, in which \n, \t and \r are
// spaces, and a hyphen at the end of a line divides a word. It reports whether
// that differs from the first.
func (d *Decoder) DecodeOtherwise(text []byte) (decoded []byte, differs bool) {
	d.find(text)
	first := len(d.edits)
	for start, end := range shortEscapes(text) {
		d.replace(start, end, ' ')
	}
	for word := range hyphenated(text) {
		d.replace(word.hyphen, word.rest)
	}
	differs = len(d.edits) > first
	decoded, _ = d.apply(text)
	return decoded, differs
}

// Encoded reports whether a text may have words or phrases that only decoding shows.
func (d *Decoder) Encoded(text []byte) bool {
	d.find(text)
	return len(d.edits) > 0 || hasSecondReading(text)
}

// hasSecondReading reports whether DecodeOtherwise gives a text other words in a row.
// An escape that ends a string, as most in source code do, changes too little.
func hasSecondReading(text []byte) bool {
	for _, end := range shortEscapes(text) {
		if end < len(text) && text[end] != '"' && text[end] != '\'' && !bytes.HasPrefix(text[end:], []byte(`\n`)) && !bytes.HasPrefix(text[end:], []byte(`\t`)) {
			return true
		}
	}
	for range hyphenated(text) {
		return true
	}
	return false
}

func (d *Decoder) find(text []byte) {
	d.edits, d.replacements = d.edits[:0], d.replacements[:0]
	d.findEscapes(text)
	d.findTerminalCodes(text)
	d.findSubtitleNoise(text)
	d.findBase64(text)
}

func (d *Decoder) apply(text []byte) (decoded []byte, changed bool) {
	if len(d.edits) == 0 {
		return text, false
	}
	slices.SortStableFunc(d.edits, func(a, b edit) int { return a.start - b.start })
	kept, copied := d.edits[:0], 0
	d.text = d.text[:0]
	for _, e := range d.edits {
		if e.start >= copied {
			d.text = append(d.text, text[copied:e.start]...)
			e.at = len(d.text)
			d.text, kept, copied = append(d.text, e.with...), append(kept, e), e.end
		}
	}
	d.edits, d.text = kept, append(d.text, text[copied:]...)
	return d.text, true
}

// Source returns where the last decoded text's bytes from start to end came from.
func (d *Decoder) Source(start, end int) (from, to int) {
	from, _ = d.sourceOf(start)
	_, to = d.sourceOf(max(end-1, start))
	return from, to
}

func (d *Decoder) sourceOf(offset int) (start, end int) {
	after := sort.Search(len(d.edits), func(i int) bool { return d.edits[i].at > offset })
	if after > 0 {
		e := d.edits[after-1]
		if offset < e.at+len(e.with) {
			return e.start, e.end
		}
		offset += e.end - e.at - len(e.with)
	}
	return offset, offset + 1
}

func (d *Decoder) replace(start, end int, with ...byte) {
	at := len(d.replacements)
	d.replacements = append(d.replacements, with...)
	d.edits = append(d.edits, edit{start: start, end: end, with: d.replacements[at:]})
}

// index is bytes.IndexByte from an offset. It returns len(text) if there is none.
func index(text []byte, from int, c byte) int {
	if i := bytes.IndexByte(text[from:], c); i >= 0 {
		return from + i
	}
	return len(text)
}

// findEscapes decodes \u00fc and its like, also in JSON that is inside JSON.
func (d *Decoder) findEscapes(text []byte) {
	for start := index(text, 0, '\\'); start < len(text); {
		r, end := escapeAt(text, start)
		if low, next := escapeAt(text, end); utf16.IsSurrogate(r) && utf16.IsSurrogate(low) {
			r, end = utf16.DecodeRune(r, low), next
		}
		switch {
		case r == escape:
			end = terminalCodeEnd(text, end)
			d.replace(start, end)
		case r >= 0:
			var encoded [utf8.UTFMax]byte
			d.replace(start, end, utf8.AppendRune(encoded[:0], r)...)
		}
		start = index(text, end, '\\')
	}
}

// escapeAt returns the character of an escape at i and its end, or else -1 and
// the end of the backslashes there.
func escapeAt(text []byte, i int) (r rune, end int) {
	for end = i; end < len(text) && text[end] == '\\'; {
		end++
	}
	if end == i || end+5 > len(text) || text[end] != 'u' {
		return -1, end
	}
	code, err := strconv.ParseUint(string(text[end+1:end+5]), 16, 16)
	if err != nil {
		return -1, end
	}
	return rune(code), end + 5
}

const escape = 0x1b

// spelledEscapes are how syslog, cat -v and programs' own logs write the escape character.
var spelledEscapes = [][]byte{[]byte("#033"), []byte("^["), []byte(`\033`), []byte(`\x1b`), []byte(`\x1B`), []byte(`\e`)}

func (d *Decoder) findTerminalCodes(text []byte) {
	for i := index(text, 0, '['); i+2 < len(text); i = index(text, i+1, '[') {
		if !isDigit(text[i+1]) {
			continue
		}
		end := terminalCodeEnd(text, i)
		for _, spelled := range spelledEscapes {
			if text[end-1] == 'm' && bytes.HasSuffix(text[:i], spelled) {
				d.replace(i-len(spelled), end)
			}
		}
	}
	for start := index(text, 0, escape); start < len(text); {
		end := terminalCodeEnd(text, start+1)
		if text[end-1] == 'm' || text[end-1] == 'K' { // a colour may change inside a word
			d.replace(start, end)
		} else {
			d.replace(start, end, ' ')
		}
		start = index(text, end, escape)
	}
}

// terminalCodeEnd returns the end of the ECMA-48 code that goes on at i, after its escape.
func terminalCodeEnd(text []byte, i int) int {
	last := byte('/') // of the bytes before the final one
	if i < len(text) && text[i] == '[' {
		i, last = i+1, '?'
	}
	for i < len(text) && text[i] > ' ' && text[i] <= last {
		i++
	}
	if i < len(text) && text[i] > last && text[i] <= '~' {
		i++
	}
	return i
}

// shortEscapes yields the start and end of each \n, \t and \r.
func shortEscapes(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := index(text, 0, '\\'); i+1 < len(text); i = index(text, i+1, '\\') {
			if isShortEscape(text[i+1]) && !yield(i, i+2) {
				return
			}
		}
	}
}

// AfterEscapes yields the start and end of each word that follows \n, \t or \r. In
// C:\temp the letter belongs to the word, so such a text has two readings, and both count.
func AfterEscapes(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for _, start := range shortEscapes(text) {
			if start == len(text) || !inChunk(text[start]) {
				continue
			}
			for run := range Runs(text[start:]) {
				if run.Start == 0 && run.Class == Spaced && !yield(start, start+run.End) {
					return
				}
				break
			}
		}
	}
}

// endsWithEscape reports whether the last letter of text is that of \n, \t or \r.
func endsWithEscape(text []byte) bool {
	n := len(text)
	return n >= 2 && text[n-2] == '\\' && isShortEscape(text[n-1])
}

func isShortEscape(c byte) bool { return c == 'n' || c == 't' || c == 'r' }

func inChunk(c byte) bool  { return c >= utf8.RuneSelf || isLetter(c) || isDigit(c) }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
