package device

import (
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

const (
	// chunkSize is the most that one call reads of a file.
	chunkSize = 256 << 10
	// partSize is about how long a frame of a listing or of changes is.
	partSize = 48 << 10

	maxAnswer  = chunkSize + 1<<10
	maxRequest = extract.MaxBytes + 1<<20
	// maxCalls is how many calls may be unanswered on one link.
	maxCalls = 8192
	// maxUnder bounds the paths that one request names.
	maxUnder = 10_000
	maxMime  = 255
	// overlapSize is how much of one chunk the next repeats.
	overlapSize = 512
)

type operation int64

const (
	opList operation = iota
	opStat
	opRead
	opWrite
	opRemove
	opMove
	opTidy
	opExcluded
	// opOpen is opRead of a file's start, which may be answered with its Head.
	opOpen
	opAppend
	opMetadata
	opRestore
	opMoveFolder
	opRemoveFolder
	// opMembers is opRead of the stream that stands for a withheld archive.
	opMembers
	opCount
)

// request is the only frame that the server sends.
type request struct {
	id int64
	op operation
	// bulk lets a read wait behind the calls that someone is waiting for.
	bulk     bool
	path, to string
	// mark is the version that a change expects, or a listing's cursor.
	mark           string
	offset, length int64
	// under are the folders to list, where "" is the whole, or the paths to judge.
	under []string
	// metadata is encoded source.Metadata.
	metadata string
	data     []byte
	// working, on the device, has the server told that the call takes long, until done.
	working func() (done func())
}

func (op operation) reads() bool { return op == opRead || op == opOpen || op == opMembers }

func (r *request) encode() []byte {
	e := make(encoder, 0, 64+len(r.path)+len(r.metadata)+len(r.data))
	e.number(r.id)
	e.number(int64(r.op))
	e.flag(r.bulk)
	e.text(r.path)
	e.text(r.to)
	e.text(r.mark)
	e.text(r.metadata)
	e.number(r.offset)
	e.number(r.length)
	e.number(int64(len(r.under)))
	for _, dir := range r.under {
		e.text(dir)
	}
	return append(e, r.data...)
}

// decodeRequest leaves the paths to the share, which refuses a bad one by name.
func decodeRequest(data []byte) (*request, error) {
	d := decoder{rest: data}
	r := &request{
		id: d.number(), op: operation(d.count(int64(opCount) - 1)), bulk: d.flag(),
		path: d.text(maxPath), to: d.text(maxPath), mark: d.text(maxMark), metadata: d.text(source.MaxMetadata),
		offset: d.count(maxSize), length: d.count(chunkSize),
	}
	for range d.count(maxUnder) {
		r.under = append(r.under, d.text(maxPath))
	}
	r.data = d.tail()
	return r, d.end()
}

// maxPath has room for a name in the deepest folder, which is skipped as too long.
const maxPath = 2 * model.MaxPath

// The frames that a device sends start with one of these.
const (
	// changesFrame has paths that may have changed.
	changesFrame = iota
	// partFrame has a call's id, and some of its listing. With the id 0 it says only
	// that the device is at work.
	partFrame
	// answerFrame has a call's id, its outcome and, after a success, its result.
	answerFrame
)

func newAnswer(id int64, err error) encoder {
	var e encoder
	e.number(answerFrame)
	e.number(id)
	e.outcome(err)
	return e
}

// chunk is the result of a read, with the file's state at that moment.
type chunk struct {
	size, modified, inode int64
	data                  []byte
	// overlap is the bytes just before data, up to overlapSize. They give away a file
	// that was written anew in its place since the chunk before.
	overlap []byte
	// head, if set, comes in place of data.
	head *source.Head
}

func (e *encoder) chunk(c chunk) {
	e.number(min(c.size, maxSize))
	e.number(c.modified)
	e.number(c.inode)
	e.number(int64(len(c.overlap)))
	*e = append(*e, c.overlap...)
	e.flag(c.head != nil)
	if c.head != nil {
		e.text(c.head.Mime)
		e.flag(c.head.Withheld)
		*e = append(*e, c.head.Sum[:]...)
	}
	*e = append(*e, c.data...)
}

func (d *decoder) chunk(asked int64) chunk {
	c := chunk{size: d.count(maxSize), modified: d.number(), inode: d.number(), overlap: d.take(d.count(overlapSize))}
	if d.flag() {
		c.head = &source.Head{Mime: printable(d.text(maxMime)), Withheld: d.flag()}
		copy(c.head.Sum[:], d.take(int64(len(c.head.Sum))))
		return c
	}
	c.data = d.tail()
	d.require(int64(len(c.data)) <= asked, "more of a file came than was asked for")
	return c
}
