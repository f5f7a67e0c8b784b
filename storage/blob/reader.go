package blob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sort"
	"sync"

	"inseam/storage/model"

	"github.com/klauspost/compress/zstd"
)

// ErrDamaged is in the chain of every error about a blob's own bytes.
var ErrDamaged = errors.New("stored content is damaged")

// decodeSlack is the spare room in which zstd may use its fast, wide copies.
const decodeSlack = 64

var decoders = sync.Pool{New: func() any {
	// The options are constant and valid, so there is no error.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(4*maxOldBlock))
	return decoder
}}

// Reader reads one blob. It is safe for concurrent use if its block function is.
type Reader struct {
	title, reason, sections []byte
	bookmarks, fields       []byte
	entries, pageSums       []byte
	hashes, inline          []byte
	rows, headSize          int
	load                    func(n int, hash model.BlobKey) ([]byte, error)
}

// Open checks a head and returns its reader, which keeps head and calls block
// for the nth value after it as it needs them. In format 1 their hashes are zero.
func Open(head []byte, block func(n int, hash model.BlobKey) ([]byte, error)) (*Reader, error) {
	body := len(head) - 4
	if body < 1 || checksum(head[:body]) != binary.LittleEndian.Uint32(head[body:]) {
		return nil, fmt.Errorf("%w: its head fails the checksum", ErrDamaged)
	}
	if head[0] < 1 || head[0] > format {
		return nil, fmt.Errorf("%w: unknown format %d", ErrDamaged, head[0])
	}
	in := cursor{rest: head[1:body]}
	r := &Reader{title: in.sized(), reason: in.sized(), sections: in.sized(), load: block, headSize: len(head)}
	if head[0] > 1 {
		r.bookmarks, r.fields = in.sized(), in.sized()
	}
	blocks, rows, pages := in.number(), in.number(), in.number()
	r.rows, r.entries, r.pageSums = rows, in.take(blocks*entrySize), in.take(pages*4)
	if head[0] > 1 {
		r.hashes = in.take(r.values() * hashSize)
	}
	r.inline = in.rest
	if in.short {
		return nil, fmt.Errorf("%w: its head is cut short", ErrDamaged)
	}
	return r, nil
}

// values returns how many values follow the head.
func (r *Reader) values() int {
	if r.Blocks() < 2 {
		return 0
	}
	return r.Blocks() + len(r.pageSums)/4
}

func (r *Reader) hash(n int) (hash model.BlobKey) {
	copy(hash[:], r.hashes[min(n*hashSize, len(r.hashes)):])
	return hash
}

// Hashes yields the hash of each value after the head.
func (r *Reader) Hashes() iter.Seq[model.BlobKey] {
	return func(yield func(model.BlobKey) bool) {
		for n := 0; n < r.values() && yield(r.hash(n)); n++ {
		}
	}
}

// SizeBeside returns at most how many bytes the blob takes in a store that holds
// other too: its head, and the content of the blocks that other lacks.
func (r *Reader) SizeBeside(other *Reader) int {
	shared := map[model.BlobKey]bool{}
	for hash := range other.Hashes() {
		shared[hash] = !hash.IsZero()
	}
	size := r.headSize
	for n := range min(r.Blocks(), r.values()) {
		if !shared[r.hash(n)] {
			start, _ := r.Start(n)
			end, _ := r.Start(n + 1)
			size += end - start
		}
	}
	return size
}

// Blocks returns how many blocks hold the content.
func (r *Reader) Blocks() int { return len(r.entries) / entrySize }

// Size returns the content's length in bytes.
func (r *Reader) Size() int {
	size, _ := r.Start(r.Blocks())
	return size
}

// Start returns the offset at which block n starts and the line, counted from
// 1, that this is in. With n equal to Blocks it tells of the content's end.
func (r *Reader) Start(n int) (offset, line int) {
	if n == 0 {
		return 0, 1
	}
	entry := r.entries[(n-1)*entrySize:]
	return int(binary.LittleEndian.Uint32(entry)), int(binary.LittleEndian.Uint32(entry[4:])) + 1
}

// LineEnd returns the function LineEnd's answer for the content.
func (r *Reader) LineEnd() byte {
	if r.Blocks() > 0 && r.entries[12]&flagReturns != 0 {
		return '\r'
	}
	return '\n'
}

// EndsLine reports whether the last line of block n ends with it.
func (r *Reader) EndsLine(n int) bool { return r.entries[n*entrySize+12]&flagLineEnd != 0 }

// AppendBlock appends the content of block n to dst. A block of text ends
// after a line where lines are short enough, and never inside a character.
func (r *Reader) AppendBlock(dst []byte, n int) ([]byte, error) {
	packed := r.inline
	if r.Blocks() > 1 {
		var err error
		if packed, err = r.value(n, r.entries[n*entrySize+8:]); err != nil {
			return nil, err
		}
	}
	start, _ := r.Start(n)
	end, _ := r.Start(n + 1)
	if end <= start || end-start > maxOldBlock {
		return nil, fmt.Errorf("%w: block %d has an impossible size", ErrDamaged, n)
	}
	decoder := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)
	dst = slices.Grow(dst, end-start+decodeSlack)
	content, err := decoder.DecodeAll(packed, dst[len(dst):])
	if err != nil || len(content) != end-start {
		return nil, fmt.Errorf("%w: block %d does not decode", ErrDamaged, n)
	}
	return append(dst, content...), nil
}

// value loads the nth value after the head, and checks it against the checksum that starts sum.
func (r *Reader) value(n int, sum []byte) ([]byte, error) {
	value, err := r.load(n, r.hash(n))
	if err != nil {
		return nil, err
	}
	if checksum(value) != binary.LittleEndian.Uint32(sum) {
		return nil, fmt.Errorf("%w: block %d fails the checksum", ErrDamaged, n)
	}
	return value, nil
}

// Bytes returns the whole content.
func (r *Reader) Bytes() ([]byte, error) { return r.Range(0, r.Size()) }

// Range returns n bytes from offset, or as many of them as there are.
func (r *Reader) Range(offset, n int) ([]byte, error) {
	offset = min(max(offset, 0), r.Size())
	end := offset + min(max(n, 0), r.Size()-offset)
	if end == offset {
		return []byte{}, nil
	}
	first, last := r.BlockAt(offset), r.BlockAt(end-1)
	from, _ := r.Start(first)
	to, _ := r.Start(last + 1)
	content := make([]byte, 0, to-from+decodeSlack)
	for block := first; block <= last; block++ {
		var err error
		if content, err = r.AppendBlock(content, block); err != nil {
			return nil, err
		}
	}
	return content[offset-from : end-from], nil
}

// BlockAt returns the block that holds offset, or Blocks if none does.
func (r *Reader) BlockAt(offset int) int {
	return sort.Search(r.Blocks(), func(n int) bool {
		end, _ := r.Start(n + 1)
		return end > offset
	})
}

// LineOffset returns where a line starts. Lines count from 1 and end at
// LineEnd. A line past the end starts at Size.
func (r *Reader) LineOffset(line int) (int, error) {
	if line <= 1 {
		return 0, nil
	}
	n := sort.Search(r.Blocks(), func(n int) bool {
		_, last := r.Start(n + 1)
		return last >= line
	})
	if n == r.Blocks() {
		return r.Size(), nil
	}
	content, err := r.AppendBlock(nil, n)
	if err != nil {
		return 0, err
	}
	offset, at := r.Start(n)
	for ; at < line; at++ {
		length := bytes.IndexByte(content, r.LineEnd()) + 1
		offset, content = offset+length, content[length:]
	}
	return offset, nil
}

// Check reads every value of the blob and reports the first damage.
func (r *Reader) Check() error { return r.CheckTo(io.Discard) }

// CheckTo is a Check that also gives the content to sum.
func (r *Reader) CheckTo(sum io.Writer) (err error) {
	var content []byte
	for n := 0; n < r.Blocks() && err == nil; n++ {
		content, err = r.AppendBlock(content[:0], n)
		_, _ = sum.Write(content) // A hash takes everything.
	}
	for page := 0; page < len(r.pageSums)/4 && err == nil; page++ {
		_, err = r.page(page)
	}
	return err
}
