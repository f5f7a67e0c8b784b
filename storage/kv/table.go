package kv

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/dgraph-io/badger/v4/fb"
	"github.com/dgraph-io/badger/v4/y"
)

// A tableFile reads one of Badger's tables, and never writes. Badger's own reader
// panics on a damaged block or takes it for the table's end, and cannot go past it.
//
//	table     blocks, index, the index's length (4 bytes), checksum
//	block     entries, their offsets (4 bytes each), their number (4), checksum
//	entry     bytes shared with the block's first key (2), length of the rest (2),
//	          the rest, meta, user meta, expiry (1 each), value
//	checksum  a CRC-32C as a protocol buffer, and that buffer's length (4)
//
// A key ends with its version (8). Were this layout to change, every checksum would
// fail, so it cannot go unnoticed.
type tableFile struct {
	*os.File
	size int
	// blocks is nil if the index is damaged.
	blocks     []tableBlock
	maxVersion uint64
}

type tableBlock struct {
	offset, size int
	firstKey     []byte
}

// tableEntry is a value, or the mark of a delete, under a key with its version.
type tableEntry struct {
	key []byte
	y.ValueStruct
	// afterGap says that entries before this one were lost.
	afterGap bool
}

func (e tableEntry) deleted() bool { return e.Meta&1 != 0 }

func openTable(dir, name string) (*tableFile, error) {
	file, err := os.OpenInRoot(dir, name) // Unlike Open, it lets Windows remove the file.
	if err != nil {
		return nil, err
	}
	size, _ := file.Seek(0, io.SeekEnd) // A failure leaves no index, and so is damage.
	t := &tableFile{File: file, size: int(size)}
	tail := t.read(max(0, t.size-16), min(t.size, 16))
	rest, sum := cutChecksum(tail)
	if len(rest) < 4 {
		return t, nil
	}
	length, end := int(binary.BigEndian.Uint32(rest[len(rest)-4:])), t.size-len(sum)-4
	if data := t.read(end-length, length); len(data) > 0 && bytes.Equal(sum, encodeChecksum(crc32.Checksum(data, castagnoli))) {
		index := fb.GetRootAsTableIndex(data, 0)
		t.maxVersion = index.MaxVersion()
		for i := range index.OffsetsLength() {
			var b fb.BlockOffset
			index.Offsets(&b, i)
			t.blocks = append(t.blocks, tableBlock{int(b.Offset()), int(b.Len()), b.KeyBytes()})
		}
	}
	return t, nil
}

// read gives zeros for what the disk cannot read, which no checksum passes.
func (t *tableFile) read(offset, size int) []byte {
	if offset < 0 || size < 0 {
		return nil
	}
	data := make([]byte, size)
	_, _ = t.ReadAt(data, int64(offset))
	return data
}

func encodeChecksum(crc uint32) (sum []byte) {
	if crc != 0 {
		sum = binary.AppendUvarint([]byte{0x10}, uint64(crc))
	}
	return binary.BigEndian.AppendUint32(sum, uint32(len(sum)))
}

func cutChecksum(data []byte) (rest, sum []byte) {
	if len(data) < 16 {
		return nil, nil
	}
	end := len(data) - 4 - int(min(data[len(data)-1], 6))
	return data[:end], data[end:]
}

// block returns a block's bytes, without the checksum if they pass it.
func (t *tableFile) block(b tableBlock) (data []byte, sound bool) {
	data = t.read(b.offset, b.size)
	body, sum := cutChecksum(data)
	if bytes.Equal(sum, encodeChecksum(crc32.Checksum(body, castagnoli))) && slices.ContainsFunc(sum, func(b byte) bool { return b != 0 }) {
		return body, true
	}
	return data, false
}

// findBlocks stands in for a damaged index: a block ends where its checksum follows.
// What is left after the last sound one is given as one more block.
func (t *tableFile) findBlocks() (blocks []tableBlock) {
	data := t.read(0, t.size)
	start, summed, crc := 0, 0, uint32(0)
	for end := 0; end < len(data); end++ {
		if data[end] != 0x10 {
			continue
		}
		crc, summed = crc32.Update(crc, castagnoli, data[summed:end]), end
		if sum := encodeChecksum(crc); bytes.HasPrefix(data[end:], sum) {
			end += len(sum)
			blocks = append(blocks, tableBlock{offset: start, size: end - start})
			start, summed, crc = end, end, 0
			end--
		}
	}
	return append(blocks, tableBlock{offset: start, size: len(data) - start})
}

// cutEntry reads an entry up to its value, which it gives as all the rest of data.
func cutEntry(data, firstKey []byte) (e tableEntry, ok bool) {
	if len(data) < 4 {
		return e, false
	}
	shared, end := int(binary.NativeEndian.Uint16(data)), 4+int(binary.NativeEndian.Uint16(data[2:]))
	if shared > len(firstKey) || shared+end-4 <= 8 || end+3 > len(data) || data[end+2] != 0 {
		return e, false
	}
	e.key = slices.Concat(firstKey[:shared], data[4:end])
	e.Decode(data[end:])
	return e, true
}

// soundEntries returns the entries of a block that has passed its checksum.
func soundEntries(body []byte) (entries []tableEntry) {
	count := int(binary.BigEndian.Uint32(body[len(body)-4:]))
	offsets := body[len(body)-4-4*count:]
	first, _ := cutEntry(body, nil)
	for i, end := count-1, len(body)-len(offsets); i >= 0; i-- {
		start := int(binary.NativeEndian.Uint32(offsets[4*i:]))
		if e, ok := cutEntry(body[start:end], first.key); ok {
			entries = append(entries, e)
		}
		end = start
	}
	slices.Reverse(entries)
	return entries
}

// provenEntries returns the entries of a damaged block that pass their own checksum.
// A delete has none, and is believed where it directly follows such an entry. complete
// says that no more than the block's offsets and checksum follow the last one.
func provenEntries(data, firstKey []byte) (entries []tableEntry, complete bool) {
	if first, ok := cutEntry(data, nil); ok && firstKey == nil {
		firstKey = first.key
	}
	next := 0
	for at := 0; at < len(data); at = max(at+1, next) {
		e, ok := cutEntry(data[at:], firstKey)
		size := 0
		if ok && e.UserMeta == checked {
			_, size = cutValue(y.ParseKey(e.key), e.Value)
		}
		// No store comes near 2^40 commits, so a larger version is damage.
		if ok && y.ParseTs(e.key) < 1<<40 && (size > 0 || at == next && e.deleted() && e.UserMeta == 0) {
			e.afterGap = at != next
			next, e.Value = len(data)-len(e.Value)+size, e.Value[:size]
			entries = append(entries, e)
		}
	}
	return entries, len(data)-next <= 4*len(entries)+14
}
