package vectors

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sort"
	"sync"

	"inseam/storage/model"
)

// ErrDamaged says that the file has changed under an open store. Opening it again drops what is spoiled.
var ErrDamaged = errors.New("the file of vectors is damaged")

type entry struct {
	Document
	offset int64
	first  int32
	dead   bool
}

// contents is a file, and what memory holds of it.
type contents struct {
	file       *os.File
	model      Model
	size, dead int64
	// entries, signs and the rows' CRCs are in the order of the file, and keep what is dead.
	entries []entry
	signs   []uint64
	crcs    []uint32
	byID    map[model.RecordID]int32
	byKey   map[uint64]int32 // a row that has the key
}

func (c *contents) load(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	*c = contents{file: file, byID: map[model.RecordID]int32{}, byKey: map[uint64]int32{}}
	from := bufio.NewReaderSize(io.NewSectionReader(file, 0, info.Size()), 1<<20)
	for body, alive := []byte(nil), false; err == nil; {
		if body, alive, err = readFrame(from, info.Size()-c.size, body); err != nil {
			break
		}
		switch size := int64(frameHeader + len(body)); {
		case c.size == 0:
			m, unknown := parseModel(body)
			if !alive || unknown != nil {
				return file.Truncate(0)
			}
			c.model, c.size = m, size
		case alive && (len(body)-documentHeader)%c.model.rowSize() == 0:
			if _, twice := c.byID[model.RecordID(order.Uint64(body))]; twice {
				err = c.remove(model.RecordID(order.Uint64(body)))
			}
			c.add(body, model.Space{})
		default:
			if slices.Max(body) != 0 {
				_, err = file.WriteAt(make([]byte, len(body)), c.size+frameHeader)
			}
			c.size, c.dead = c.size+size, c.dead+size
		}
	}
	if errors.Is(err, io.EOF) {
		return file.Truncate(c.size)
	}
	return err
}

func (c *contents) words() int { return (len(c.model.Centre) + 63) / 64 }

// add notes the frame that has been written at the end of the file.
func (c *contents) add(body []byte, space model.Space) {
	e := entry{Document: parseDocument(body), offset: c.size, first: int32(len(c.signs) / c.words())}
	e.Space = space
	for row := range slices.Chunk(body[documentHeader:], c.model.rowSize()) {
		p := parseRow(row)
		c.signs, c.byKey[p.Key] = p.Vector.appendSigns(c.signs, len(c.model.Centre)), e.first+e.Passages
		c.crcs = append(c.crcs, crc32.ChecksumIEEE(row))
		e.Passages++
	}
	c.byID[e.ID], c.entries, c.size = int32(len(c.entries)), append(c.entries, e), c.size+int64(frameHeader+len(body))
}

func (c *contents) frameSize(e *entry) int {
	return frameHeader + documentHeader + int(e.Passages)*c.model.rowSize()
}

func (c *contents) frame(e *entry) ([]byte, error) {
	frame := make([]byte, c.frameSize(e))
	_, err := c.file.ReadAt(frame, e.offset)
	if err != nil || crc32.ChecksumIEEE(frame[frameHeader:]) != order.Uint32(frame[4:]) {
		err = errors.Join(ErrDamaged, err)
	}
	return frame, err
}

func (c *contents) remove(id model.RecordID) error {
	e := &c.entries[c.byID[id]]
	frame, err := c.frame(e)
	if err != nil {
		return err
	}
	for row := range slices.Chunk(frame[frameHeader+documentHeader:], c.model.rowSize()) {
		if key := parseRow(row).Key; c.byKey[key] >= e.first && c.byKey[key] < e.first+e.Passages {
			delete(c.byKey, key)
		}
	}
	clear(frame[4:])
	if _, err = c.file.WriteAt(frame, e.offset); err != nil {
		return err
	}
	delete(c.byID, id)
	e.dead, c.dead = true, c.dead+int64(len(frame))
	return nil
}

// locate returns the document of a row, given its number among all, and its offset in the file.
func (c *contents) locate(row int32) (*entry, int64) {
	e := &c.entries[sort.Search(len(c.entries), func(i int) bool { return c.entries[i].first > row })-1]
	return e, e.offset + frameHeader + documentHeader + int64(row-e.first)*int64(c.model.rowSize())
}

// Rows that lie within maxGap bytes of each other are read together, up to maxRead bytes at once.
const maxGap, maxRead = 4 << 10, 32 << 10

var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// readRows reads some rows, which ascend, and visits each in turn.
func (c *contents) readRows(rows []int32, visit func(*entry, Passage)) error {
	size := c.model.rowSize()
	entries, offsets := make([]*entry, len(rows)), make([]int64, len(rows))
	for i, row := range rows {
		entries[i], offsets[i] = c.locate(row)
	}
	buffer := readBuffers.Get().(*[]byte)
	defer readBuffers.Put(buffer)
	kept := make([]byte, 0, len(rows)*size)
	for i := 0; i < len(rows); {
		start, end := offsets[i], i+1
		for end < len(rows) && offsets[end]-offsets[end-1] <= maxGap && offsets[end]-start <= maxRead {
			end++
		}
		length := int(offsets[end-1]-start) + size
		*buffer = slices.Grow((*buffer)[:0], length)[:length]
		if _, err := c.file.ReadAt(*buffer, start); err != nil {
			return errors.Join(ErrDamaged, err)
		}
		for ; i < end; i++ {
			kept = append(kept, (*buffer)[offsets[i]-start:][:size]...)
			row := kept[i*size:]
			if crc32.ChecksumIEEE(row) != c.crcs[rows[i]] {
				return ErrDamaged
			}
			visit(entries[i], parseRow(row))
		}
	}
	return nil
}
