package analysis

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"inseam/storage/chunk"
)

// tabled is the end of the alphabets that have case or optional marks.
const tabled = 0x2000

// spelledOut gives the usual plain spelling of letters that do not decompose.
var spelledOut = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'đ': "d", 'ð': "d", 'þ': "th", 'ł': "l", 'ħ': "h",
	'й': "й", // a letter of its own, which Russian endings depend on
}

var foldTable = sync.OnceValue(func() *[tabled]string {
	var table [tabled]string
	for r := range rune(tabled) {
		table[r] = foldRune(r)
	}
	return &table
})

func lower(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

func foldRune(r rune) string {
	if plain, ok := spelledOut[lower(r)]; ok {
		return plain
	}
	var folded []byte
	for _, part := range norm.NFD.String(string(r)) {
		if part = lower(part); spelledOut[part] != "" {
			folded = append(folded, spelledOut[part]...)
		} else if ClassOf(part) != Gap && !optional(part) {
			folded = utf8.AppendRune(folded, part)
		}
	}
	return string(folded)
}

// tatweel stretches an Arabic word.
const tatweel = '\u0640'

// optional reports whether r is a mark that people leave out when they type:
// an accent, a Hebrew or Arabic vowel, a variation selector or a soft hyphen.
// The vowel signs of other scripts are part of the spelling.
func optional(r rune) bool {
	return r == softHyphen || r == tatweel || unicode.IsMark(r) && (r < 0x0900 || r >= 0x1AB0 && r <= 0x20FF || r >= 0xFE00)
}

// AppendFolded appends a run without its case and accents.
func AppendFolded(dst, run []byte) []byte {
	if isASCII(run) {
		for _, c := range run {
			dst = append(dst, c|0x20) // digits have that bit already
		}
		return dst
	}
	table := foldTable()
	for _, r := range string(norm.NFKC.Bytes(run)) {
		if r < tabled {
			dst = append(dst, table[r]...)
		} else if ClassOf(r) != Gap && !optional(r) {
			if r < 0x2E80 || r > 0x9FFF {
				r = lower(r)
			}
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// Canon rewrites text so that a phrase is found by comparing bytes: each word
// folded and followed by one space. In a script without spaces each character
// counts as a word. The zero Canon is ready for use.
type Canon struct {
	edges []int32
	run   []byte
}

// Append appends the canonical form of text to dst.
func (c *Canon) Append(dst, text []byte) []byte {
	c.edges = chunk.AppendEdges(c.edges[:0], text)
	plain := isASCII(text)
	for i := 0; i < len(c.edges); i += 2 {
		dst = c.appendChunk(dst, text, int(c.edges[i]), int(c.edges[i+1]), plain)
	}
	return dst
}

// Source returns the offset in text of the word that is at offset in text's
// canonical form, or of the chunk that holds the word.
func (c *Canon) Source(text []byte, offset int) int {
	c.edges = chunk.AppendEdges(c.edges[:0], text)
	var word []byte
	for i := 0; i < len(c.edges); i += 2 {
		start, end := int(c.edges[i]), int(c.edges[i+1])
		word = c.appendChunk(word[:0], text, start, end, false)
		if offset < len(word) {
			for start += offset * (end - start) / len(word); start > 0 && !utf8.RuneStart(text[start]); {
				start--
			}
			return start
		}
		offset -= len(word)
	}
	return len(text)
}

func (c *Canon) appendChunk(dst, text []byte, start, end int, plain bool) []byte {
	if n := len(dst); plain && end-start < 16 && start+16 <= len(text) && n+16 <= cap(dst) {
		to := (*[16]byte)(dst[n : n+16])
		storePair(to, loadPair(text[start:]).lowered())
		to[(end-start)&15] = ' '
		return dst[:n+end-start+1]
	}
	chunk := text[start:end]
	for run := range Runs(chunk) {
		c.run = AppendFolded(c.run[:0], chunk[run.Start:run.End])
		if run.Class == Unspaced {
			for _, r := range string(c.run) {
				dst = append(utf8.AppendRune(dst, r), ' ')
			}
		} else if len(c.run) > 0 {
			dst = append(append(dst, c.run...), ' ')
		}
	}
	return dst
}
