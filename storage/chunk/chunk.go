// Package chunk finds where the words of a text may be. Stored filters depend on
// its result, so that never changes.
package chunk

import (
	"slices"
	"unicode/utf8"
)

// window is how many bytes are looked at together.
const window = 64

// inChunk has 1 for each byte that belongs in a chunk.
var inChunk = func() (table [256]uint8) {
	for c := range table {
		if c >= utf8.RuneSelf || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' {
			table[c] = 1
		}
	}
	return table
}()

// AppendEdges appends the start and end of each chunk of text: a longest
// stretch of ASCII letters, ASCII digits and bytes outside ASCII.
func AppendEdges(edges []int32, text []byte) []int32 {
	var inside uint8
	for base := 0; base <= len(text); base += window {
		var part *[window]byte
		if len(text)-base >= window {
			part = (*[window]byte)(text[base:])
		} else {
			part = new([window]byte)
			copy(part[:], text[base:])
		}
		n := len(edges)
		edges = slices.Grow(edges, 256)
		edges = edges[:n+int(putEdges((*[256]int32)(edges[n:n+256]), part, int32(base), inside))]
		inside = inChunk[part[window-1]]
	}
	return edges
}

// putEdges writes every offset and keeps only the edges, since a branch for each byte would be
// most of indexing. A count of one byte needs no bounds check.
func putEdges(to *[256]int32, part *[window]byte, offset int32, inside uint8) (count uint8) {
	table := &inChunk
	for i := 0; i < window-3; i, offset = i+4, offset+4 {
		a, b, c, d := table[part[i]], table[part[i+1]], table[part[i+2]], table[part[i+3]]
		to[count], count = offset, count+(inside^a)
		to[count], count = offset+1, count+(a^b)
		to[count], count = offset+2, count+(b^c)
		to[count], count, inside = offset+3, count+(c^d), d
	}
	return count
}
