// Package blob is the on-disk format of stored text and bytes. It does no I/O:
// the store keeps the values of a Packed and hands them back to Open.
//
// Content is cut into zstd blocks that decode alone, so a snippet or a ranged
// read costs about the same from any size of document. Where a block ends depends on
// the bytes there, so two versions of a document have most blocks in common. Every value is covered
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
//	hashes    for each value after the head: its hash (16 bytes); not in format 1
//	inline    the only block, or else a filter that has no pages
//	checksum  CRC-32C of all of the above
//
// The values after the head are the blocks and then the filter's pages.
package blob

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"
	"unicode/utf8"

	"inseam/storage/model"

	"github.com/klauspost/compress/zstd"
)

const (
	format = 2

	// Blocks are small because each search hit decodes one, and each version of a
	// document has at least one of its own.
	minBlock, maxBlock = 20 << 10, 30 << 10
	// maxOldBlock is the size of the largest blocks of format 1.
	maxOldBlock = 256 << 10

	hashSize  = len(model.BlobKey{})
	entrySize = 13

	flagASCII   = 1
	flagLineEnd = 2
	flagReturns = 4 // lines end at a carriage return
)

// Packed is a blob that is compressed and ready to be stored.
type Packed struct {
	label, entries []byte
	blocks         []Block
	filter         filter
}

// Block is one of a blob's values after its head.
type Block struct {
	Hash model.BlobKey
	Data []byte
}

func newBlock(data []byte) Block {
	sum := sha256.Sum256(data)
	return Block{model.BlobKey(sum[:hashSize]), data}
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
		zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(maxOldBlock), zstd.WithLowerEncoderMem(true))
	return &compressor{encoder: encoder}
}}

// PackText packs UTF-8 text with its label. It is safe for concurrent use.
func PackText(text []byte, l Label) Packed {
	lineEnd := LineEnd(text)
	pieces := cut(text, lineEnd)
	return pack(pieces, lineEnd, l, buildFilter(pieces))
}

// PackBytes packs a document's original bytes. It is safe for concurrent use.
func PackBytes(data []byte) Packed {
	lineEnd := LineEnd(data)
	return pack(cut(data, lineEnd), lineEnd, Label{}, filter{})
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

	p := Packed{label: l.appendTo(nil), filter: f}
	end, lines := 0, 0
	for n, piece := range pieces {
		c.scratch = c.encoder.EncodeAll(piece, c.scratch[:0])
		block := Block{Data: bytes.Clone(c.scratch)}
		if len(pieces) > 1 {
			block = newBlock(block.Data)
		}
		p.blocks = append(p.blocks, block)
		end += len(piece)
		lines += bytes.Count(piece, []byte{lineEnd})
		p.entries = binary.LittleEndian.AppendUint32(p.entries, uint32(end))
		p.entries = binary.LittleEndian.AppendUint32(p.entries, uint32(lines))
		p.entries = binary.LittleEndian.AppendUint32(p.entries, checksum(block.Data))
		flags := f.flags(n)
		if piece[len(piece)-1] == lineEnd || n == len(pieces)-1 {
			flags |= flagLineEnd
		}
		if lineEnd == '\r' {
			flags |= flagReturns
		}
		p.entries = append(p.entries, flags)
	}
	return p
}

// Values returns what the store keeps, each under 1 MB. A small blob is wholly in its
// head. Without its filter, a text's every block may have every word.
func (p Packed) Values(withFilter bool) (head []byte, blocks []Block) {
	if !withFilter {
		p.filter = filter{}
	}
	pages := p.filter.pages()
	var inline []byte
	if len(p.blocks) == 1 {
		inline = p.blocks[0].Data
	} else {
		blocks = slices.Clip(p.blocks)
	}
	if len(blocks) > 0 && len(pages) == 0 {
		inline = p.filter.cells
	}
	head = make([]byte, 0, 32+len(p.label)+len(p.entries)+(len(blocks)+len(pages))*(4+hashSize)+len(inline))
	head = append(append(head, format), p.label...)
	for _, count := range []int{len(p.blocks), p.filter.rows, len(pages)} {
		head = binary.AppendUvarint(head, uint64(count))
	}
	head = append(head, p.entries...)
	for _, page := range pages {
		head = binary.LittleEndian.AppendUint32(head, checksum(page))
		blocks = append(blocks, newBlock(page))
	}
	for _, block := range blocks {
		head = append(head, block.Hash[:]...)
	}
	head = append(head, inline...)
	return binary.LittleEndian.AppendUint32(head, checksum(head)), blocks
}

// cut divides data into pieces of at most maxBlock.
func cut(data []byte, lineEnd byte) [][]byte {
	var pieces [][]byte
	for len(data) > maxBlock {
		end := boundary(data, lineEnd)
		pieces, data = append(pieces, data[:end]), data[end:]
	}
	if len(data) > 0 {
		pieces = append(pieces, data)
	}
	return pieces
}

// boundary returns where the first piece of data ends: after a line, else after a
// word, else between characters. Of the lines that end within reach it takes the one
// whose last bytes have the greatest hash, and so most likely the same one after an
// edit further up has shifted them all.
func boundary(data []byte, lineEnd byte) int {
	best, greatest := 0, uint32(0)
	for end := minBlock; ; {
		length := bytes.IndexByte(data[end:maxBlock], lineEnd) + 1
		if length == 0 {
			break
		}
		end += length
		if hash := checksum(data[end-64 : end]); hash >= greatest {
			best, greatest = end, hash
		}
	}
	if best > 0 {
		return best
	}
	if i := bytes.LastIndexByte(data[maxBlock/2:minBlock], lineEnd); i >= 0 {
		return maxBlock/2 + i + 1
	}
	for i := maxBlock - 1; i >= maxBlock/2; i-- {
		if data[i] < utf8.RuneSelf && folded[data[i]] == 0 {
			return i + 1
		}
	}
	for i := maxBlock; i > maxBlock-utf8.UTFMax; i-- {
		if utf8.RuneStart(data[i]) {
			return i
		}
	}
	return maxBlock
}
