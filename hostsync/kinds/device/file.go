package device

import (
	"bytes"
	"context"
	"io"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	// headBytes is as far as is asked for until a reader has come that far, where
	// most of those who want only a part stop.
	headBytes = source.HeadSize + 4<<10
	// chunksAhead is how many reads of one file are under way.
	chunksAhead = 12
)

var errRewritten = model.Unavailable.Errorf("it changed on the device while it was read")

// file reads a file on a device, by a call for each chunk.
type file struct {
	source *linked
	path   string
	ctx    context.Context
	// members says that a withheld archive's stream is read in its place.
	members bool

	// coming are the reads under way, which end at the offset asked.
	coming []*fetched
	asked  int64
	// last is the latest chunk, with what is unread of its data.
	last chunk
	// tail is the last bytes of that chunk, with which the overlap of the next must end.
	tail []byte
	// offset is that of the next byte to read.
	offset int64
	// err follows the last chunk's data.
	err error
}

type fetched struct {
	call
	chunk chunk
}

func (f *file) ask(op operation, length int64, bulk bool) {
	r := &fetched{call: call{request: request{op: op, bulk: bulk, path: f.path, offset: f.asked, length: length}}}
	r.result = func(d *decoder) { r.chunk = d.chunk(length) }
	f.source.start(&r.call)
	f.coming, f.asked = append(f.coming, r), f.asked+length
}

// open waits for the first chunk.
func (f *file) open(ctx context.Context) (io.ReadCloser, error) {
	f.ctx = ctx
	if err := f.advance(); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) advance() error {
	r := f.coming[0]
	f.coming[0], f.coming = nil, f.coming[1:]
	if err := r.wait(f.ctx); err != nil {
		return err
	}
	if r.offset > 0 && !f.goesOnWith(r.chunk) {
		return errRewritten
	}
	f.tail = r.chunk.data[max(len(r.chunk.data)-overlapSize, 0):]
	switch f.last = r.chunk; {
	case r.chunk.head != nil && r.op == opOpen:
		f.asked = 0
	case r.chunk.head != nil:
		return model.Unavailable.Errorf("%w", malformed("a file's head came unasked"))
	case int64(len(r.chunk.data)) < r.length:
		f.err = io.EOF
	}
	return nil
}

// goesOnWith reports whether next is of the same file as the last chunk. A log that
// grows can be read on, where a file that was saved again cannot.
func (f *file) goesOnWith(next chunk) bool {
	unchanged := next.modified == f.last.modified && next.size == f.last.size
	if f.members {
		return unchanged
	}
	grew := next.size > f.last.size && next.inode == f.last.inode
	return (unchanged || grew) && bytes.HasSuffix(next.overlap, f.tail)
}

// Head implements source.Headed, until the first Read.
func (f *file) Head() *source.Head { return f.last.head }

// Members implements source.Headed.
func (f *file) Members() io.Reader {
	f.members, f.last = true, chunk{}
	f.ask(opMembers, chunkSize, false)
	return f
}

// askAhead leaves at least one read under way.
func (f *file) askAhead() {
	op := opRead
	if f.members {
		op = opMembers
	}
	for len(f.coming) == 0 || len(f.coming) < chunksAhead && f.asked <= f.last.size {
		length := int64(chunkSize)
		if f.offset < headBytes {
			length = min(length, headBytes-f.asked)
		}
		if length == 0 {
			return
		}
		f.ask(op, length, true)
	}
}

func (f *file) Read(p []byte) (int, error) {
	for len(f.last.data) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		f.askAhead()
		if err := f.advance(); err != nil {
			f.err = err
		}
	}
	n := copy(p, f.last.data)
	f.last.data, f.offset = f.last.data[n:], f.offset+int64(n)
	return n, nil
}

// Seek goes to an offset from the start, which is all that a ranged read needs.
func (f *file) Seek(offset int64, whence int) (int64, error) {
	if whence != io.SeekStart || offset < 0 || offset > maxSize/2 {
		return 0, model.Invalid.Errorf("the offset is out of range")
	}
	if offset != f.offset {
		f.coming, f.asked, f.offset, f.last.data, f.tail, f.err = nil, offset, offset, nil, nil, nil
	}
	return offset, nil
}

// Close has nothing to tell the device, which keeps no file open.
func (f *file) Close() error { return nil }
