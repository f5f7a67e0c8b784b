// Package blob is the on-disk format of stored text and bytes. It does no I/O:
// the store keeps the values that Pack returns and hands them back to Open.
//
// Content is cut into zstd blocks that decode alone, so a snippet or a ranged
// read costs about the same from any size of document. Every value is covered
// by a checksum in the head: damage is ErrDamaged, never wrong content. Nothing
// here depends on how the index analyses text.
//
// A head is, in order and little-endian:
//
//	format    1 byte
//	label     title, reason, sections, bookmarks and fields, each preceded by its
//	          length as a varint; format 1 has only the first three
//	counts    text blocks, filter rows and filter pages, as varints
//	blocks    for each: end offset, line ends so far, checksum (4 bytes each), flags (1)
//	pages     for each: checksum (4 bytes)
//	inline    the only block, or else a filter that has no pages
//	checksum  CRC-32C of all of the above
//
// The values after the head are the blocks and then the filter's pages.
package blob

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
)

const (
	format = 2

	// Text blocks are small because each search hit decodes one.
	textBlock  = 28 << 10
	bytesBlock = 256 << 10

	entrySize = 13

	flagASCII   = 1
	flagLineEnd = 2
	flagReturns = 4 // lines end at a carriage return
)

// Packed is a blob as the store keeps it. A small one is wholly in Head. Each
// value is under 1 MB.
type Packed struct {
	Head   []byte
	Blocks [][]byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// compressor is pooled, so that an idle process holds none.
type compressor struct {
	encoder *zstd.Encoder
	scratch []byte
}

var compressors = sync.Pool{New: func() any {
	// The options are constant and valid, so there is no error.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
		zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(bytesBlock), zstd.WithLowerEncoderMem(true))
	return &compressor{encoder: encoder}
}}

// PackText packs UTF-8 text with its label. It is safe for concurrent use.
func PackText(text []byte, l Label) Packed {
	lineEnd := LineEnd(text)
	pieces := cut(text, textBlock, lineEnd)
	return pack(pieces, lineEnd, l, buildFilter(pieces))
}

// Cut is a text in the blocks that a Reader of it would give.
type Cut [][]byte

// CutText divides a text as PackText does.
func CutText(text []byte) Cut { return cut(text, textBlock, LineEnd(text)) }

// Blocks returns how many blocks there are.
func (c Cut) Blocks() int { return len(c) }

// AppendBlock appends block n to dst. It never fails.
func (c Cut) AppendBlock(dst []byte, n int) ([]byte, error) { return append(dst, c[n]...), nil }

// PackBytes packs a document's original bytes. It is safe for concurrent use.
func PackBytes(data []byte) Packed {
	lineEnd := LineEnd(data)
	return pack(cut(data, bytesBlock, lineEnd), lineEnd, Label{}, filter{})
}

// LineEnd returns the byte at which a whole text's lines end: a line feed, unless
// the text has only carriage returns. Among line feeds a lone carriage return
// ends no line, as in the progress bar of a log.
func LineEnd(text []byte) byte {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

func pack(pieces [][]byte, lineEnd byte, l Label, f filter) Packed {
	c := compressors.Get().(*compressor)
	defer compressors.Put(c)

	pages := f.pages()
	head := l.appendTo([]byte{format})
	for _, count := range []int{len(pieces), f.rows, len(pages)} {
		head = binary.AppendUvarint(head, uint64(count))
	}
	var blocks [][]byte
	end, lines := 0, 0
	for n, piece := range pieces {
		c.scratch = c.encoder.EncodeAll(piece, c.scratch[:0])
		if len(pieces) > 1 {
			blocks = append(blocks, bytes.Clone(c.scratch))
		}
		end += len(piece)
		lines += bytes.Count(piece, []byte{lineEnd})
		head = binary.LittleEndian.AppendUint32(head, uint32(end))
		head = binary.LittleEndian.AppendUint32(head, uint32(lines))
		head = binary.LittleEndian.AppendUint32(head, checksum(c.scratch))
		flags := f.flags(n)
		if piece[len(piece)-1] == lineEnd || n == len(pieces)-1 {
			flags |= flagLineEnd
		}
		if lineEnd == '\r' {
			flags |= flagReturns
		}
		head = append(head, flags)
	}
	for _, page := range pages {
		head = binary.LittleEndian.AppendUint32(head, checksum(page))
	}
	var inline []byte
	if len(pieces) == 1 {
		inline = c.scratch
	} else if len(pages) == 0 {
		inline = f.cells
	}
	head = append(append(make([]byte, 0, len(head)+len(inline)+4), head...), inline...)
	return Packed{Head: binary.LittleEndian.AppendUint32(head, checksum(head)), Blocks: append(blocks, pages...)}
}

// cut divides data into pieces of about even length, none over size.
func cut(data []byte, size int, lineEnd byte) [][]byte {
	var pieces [][]byte
	for len(data) > size {
		// Aiming a little high leaves room to step back to a line end.
		even := len(data) / ((len(data) + size - 1) / size)
		end := boundary(data, min(size, even+256), lineEnd)
		pieces, data = append(pieces, data[:end]), data[end:]
	}
	if len(data) > 0 {
		pieces = append(pieces, data)
	}
	return pieces
}

// boundary returns the best place to cut at or before end: after a line, else
// after a word, else between characters.
func boundary(data []byte, end int, lineEnd byte) int {
	from := end / 2
	if i := bytes.LastIndexByte(data[from:end], lineEnd); i >= 0 {
		return from + i + 1
	}
	for i := end - 1; i >= from; i-- {
		if data[i] < utf8.RuneSelf && folded[data[i]] == 0 {
			return i + 1
		}
	}
	for i := end; i > end-utf8.UTFMax; i-- {
		if utf8.RuneStart(data[i]) {
			return i
		}
	}
	return end
}
