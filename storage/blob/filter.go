package blob

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"inseam/storage/chunk"
)

const (
	cellSize = 4
	pageSize = 8 << 10

	// A text of fewer blocks has no filter: the index has told that it has the words.
	fewestBlocks = 5

	// A text of more blocks gets more rows, since each block is another chance of
	// a false alarm.
	fewRows, manyRows, mostRows = 112, 256, 512
	manyBlocks, mostBlocks      = 64, 512

	// Characters from here on are of scripts written without spaces.
	firstUnspaced = 0x2E80

	hashPrime = 0x9E3779B97F4A7C15
)

// filter tells which blocks may hold a word. It is a matrix of 32-bit Bloom
// filters, with a column for each block. A word sets three bits in one row, so
// asking about it reads one short run of bytes, whatever the size of the text.
type filter struct {
	rows  int
	cells []byte
	ascii []bool
}

func buildFilter(pieces [][]byte) filter {
	if len(pieces) < fewestBlocks {
		return filter{}
	}
	f := filter{rows: fewRows}
	if len(pieces) >= mostBlocks {
		f.rows = mostRows
	} else if len(pieces) >= manyBlocks {
		f.rows = manyRows
	}
	f.cells = make([]byte, f.rows*len(pieces)*cellSize)
	scratch := edgeBuffers.Get().(*[]int32)
	edges := *scratch
	defer func() { *scratch = edges; edgeBuffers.Put(scratch) }()
	for n, piece := range pieces {
		var column [mostRows]uint32
		edges = chunk.AppendEdges(edges[:0], piece)
		f.ascii = append(f.ascii, fillColumn(&column, f.rows, piece, edges))
		for row, bits := range column[:f.rows] {
			binary.LittleEndian.PutUint32(f.cells[(row*len(pieces)+n)*cellSize:], bits)
		}
	}
	return f
}

var edgeBuffers = sync.Pool{New: func() any { return new([]int32) }}

// fillColumn sets the bits of all that hashWords gives for text. It takes the usual
// word, which is short, ASCII and without humps, in two loads.
func fillColumn(column *[mostRows]uint32, rows int, text []byte, edges []int32) (ascii bool) {
	const caseBits, highBits = 0x2020202020202020, 0x8080808080808080
	add := func(hash uint64) {
		row, bits := place(hash, rows)
		column[uint(row)%mostRows] |= bits
	}
	ascii = true
	for ; len(edges) >= 2; edges = edges[2:] {
		start, size := int(edges[0]), int(edges[1]-edges[0])
		if size <= wordBytes && start+wordBytes <= len(text) {
			mask := wordMasks[size]
			low, high := binary.LittleEndian.Uint64(text[start:])&mask.low, binary.LittleEndian.Uint64(text[start+8:])&mask.high
			lower := func(x uint64) uint64 { return x & (x >> 1) & caseBits }
			upper := func(x uint64) uint64 { return ^x & (x >> 1) & caseBits }
			if (low|high)&highBits|lower(low)<<8&upper(low)|(lower(high)<<8|lower(low)>>56)&upper(high) == 0 {
				add(word{low: low | caseBits&mask.low, high: high | caseBits&mask.high}.hash())
				continue
			}
		}
		ascii = hashWords(text[start:start+size], true, add) && ascii
	}
	return ascii
}

func place(hash uint64, rows int) (row int, bits uint32) {
	hash = (hash ^ hash>>32) * hashPrime
	return int((hash >> 48) * uint64(rows) >> 16), 1<<(hash>>43&31) | 1<<(hash>>38&31) | 1<<(hash>>33&31)
}

func (f filter) flags(block int) byte {
	if f.ascii != nil && f.ascii[block] {
		return flagASCII
	}
	return 0
}

// pages divides a filter that is too large for the head into values of whole rows.
func (f filter) pages() [][]byte {
	if len(f.cells) <= pageSize {
		return nil
	}
	rowSize := len(f.cells) / f.rows
	return slices.Collect(slices.Chunk(f.cells, rowsPerPage(rowSize)*rowSize))
}

func rowsPerPage(rowSize int) int { return max(1, pageSize/rowSize) }

func (r *Reader) page(n int) ([]byte, error) { return r.value(r.Blocks()+n, r.pageSums[n*4:]) }

// Probe is a question for the filter: which blocks have all of some words?
type Probe []uint64

// NewProbe asks for the words of text, each as a whole word in any case.
func NewProbe(text string) Probe {
	var p Probe
	hashWords([]byte(text), false, func(hash uint64) { p = append(p, hash) })
	return p
}

// MayHave tells for each block whether it may have all of a probe's words. A
// word is a run of letters and digits. Since what counts as a letter can change
// outside ASCII, a no is proof only where Certain says so, and otherwise a good guess.
func (r *Reader) MayHave(p Probe) ([]bool, error) {
	maybe := slices.Repeat([]bool{true}, r.Blocks())
	if r.rows == 0 || r.Blocks() == 0 {
		return maybe, nil
	}
	rowSize := r.Blocks() * cellSize
	for _, hash := range p {
		row, bits := place(hash, r.rows)
		cells := r.inline
		if page := row / rowsPerPage(rowSize); page < len(r.pageSums)/4 {
			var err error
			if cells, err = r.page(page); err != nil {
				return nil, err
			}
			row %= rowsPerPage(rowSize)
		}
		if len(cells) < (row+1)*rowSize {
			return nil, fmt.Errorf("%w: its filter is cut short", ErrDamaged)
		}
		cells = cells[row*rowSize:]
		for n := range maybe {
			maybe[n] = maybe[n] && binary.LittleEndian.Uint32(cells[n*cellSize:])&bits == bits
		}
	}
	return maybe, nil
}

// Certain reports whether a no from MayHave about block n is proof.
func (r *Reader) Certain(n int) bool { return r.entries[n*entrySize+12]&flagASCII != 0 }
