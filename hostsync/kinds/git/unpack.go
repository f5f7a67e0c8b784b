package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"inseam/storage/model"
)

// A few kilobytes can unpack to any size, so an object is counted before it is read.
const (
	maxUnpacked = 16 << 30
	// maxStructure is for all but files' bytes: trees, which stay in memory, and
	// the instructions of deltas, which cost time.
	maxStructure = 512 << 20
	// maxRecord is for one tree or commit, which is parsed whole.
	maxRecord  = 64 << 20
	maxObjects = 2_000_000
)

var errNoBase = errors.New("a delta lacks its base")

// base names an object by its offset in the pack, or else by its id.
type base struct {
	offset int64
	id     plumbing.Hash
}

// early is a delta that came before its base, and waits in a file.
type early struct {
	offset int64
	file   string
}

// unpacker stores the objects of one pack.
type unpacker struct {
	ctx     context.Context
	objects objects
	// ids has the stored objects by offset.
	ids     map[int64]plumbing.Hash
	waiting map[base][]early
	// ready has the deltas whose bases have come.
	ready               []func() error
	unpacked, structure int64
	buffer              []byte
	instructions        *bufio.Reader
	result              *bufio.Writer
}

// unpack reads a pack to its end, or up to the first object that passes a limit.
func unpack(ctx context.Context, pack io.Reader, into objects) error {
	if err := into.makeDirs(); err != nil {
		return err
	}
	u := &unpacker{
		ctx: ctx, objects: into, ids: map[int64]plumbing.Hash{}, waiting: map[base][]early{},
		buffer: make([]byte, 64<<10), instructions: bufio.NewReader(nil), result: bufio.NewWriterSize(nil, 64<<10),
	}
	err := u.readAll(packfile.NewScanner(pack))
	if _, ourDisk := errors.AsType[*os.PathError](err); err == nil || ourDisk || ctx.Err() != nil || errors.Is(err, model.TooLarge) || errors.Is(err, model.ErrDiskFull) {
		return err
	}
	return damaged(err)
}

func (u *unpacker) readAll(pack *packfile.Scanner) error {
	_, count, err := pack.Header()
	if count > maxObjects {
		return model.TooLarge.Errorf("the branch has over %d files and folders", maxObjects)
	}
	for ; err == nil && count > 0; count-- {
		for err = u.readNext(pack); err == nil && len(u.ready) > 0; u.ready = u.ready[1:] {
			err = u.ready[0]()
		}
	}
	if err == nil {
		_, err = pack.Checksum()
	}
	if err == nil && len(u.waiting) > 0 {
		err = errNoBase
	}
	return err
}

func (u *unpacker) readNext(pack *packfile.Scanner) error {
	header, err := pack.NextObjectHeader()
	if err == nil {
		err = u.charge(header.Type, header.Length)
	}
	if err != nil {
		return err
	}
	data, err := pack.ReadObject()
	if err != nil {
		return err
	}
	defer data.Close()
	copyTo := func(to io.Writer) error {
		n, err := io.CopyBuffer(to, data, u.buffer)
		if err == nil && n != header.Length {
			err = io.ErrUnexpectedEOF
		}
		return err
	}
	if !header.Type.IsDelta() {
		return u.put(header.Offset, header.Type, header.Length, copyTo)
	}
	id := header.Reference
	if header.Type == plumbing.OFSDeltaObject {
		id = u.ids[header.OffsetReference]
	}
	if kind := u.objects.kindOf(id); kind != plumbing.InvalidObject {
		return u.putDelta(header.Offset, kind, id, data)
	}
	file, err := u.objects.stage(false, copyTo)
	on := base{header.OffsetReference, header.Reference}
	u.waiting[on] = append(u.waiting[on], early{header.Offset, file})
	return err
}

func (u *unpacker) charge(kind plumbing.ObjectType, size int64) error {
	if u.unpacked += size; kind != plumbing.BlobObject {
		u.structure += size
	}
	record := kind != plumbing.BlobObject && !kind.IsDelta()
	if uint64(size) > maxUnpacked || record && size > maxRecord || u.unpacked > maxUnpacked || u.structure > maxStructure {
		return model.TooLarge.Errorf("the branch is too large once unpacked; add a clone of it as a folder host")
	}
	return u.ctx.Err()
}

func (u *unpacker) put(offset int64, kind plumbing.ObjectType, size int64, fill func(io.Writer) error) error {
	id, err := u.objects.put(kind, size, fill)
	u.ids[offset] = id
	for _, this := range []base{{offset: offset}, {id: id}} {
		for _, delta := range u.waiting[this] {
			u.ready = append(u.ready, func() error {
				file, err := os.Open(delta.file)
				if err != nil {
					return err
				}
				defer file.Close()
				return u.putDelta(delta.offset, kind, id, file)
			})
		}
		delete(u.waiting, this)
	}
	return err
}

func (u *unpacker) putDelta(offset int64, kind plumbing.ObjectType, baseID plumbing.Hash, delta io.Reader) error {
	u.instructions.Reset(delta)
	size, err := resultSize(u.instructions)
	if err == nil {
		err = u.charge(kind, size)
	}
	if err != nil {
		return err
	}
	old, err := os.Open(u.objects.file(kind, baseID))
	if err != nil {
		return err
	}
	defer old.Close()
	return u.put(offset, kind, size, func(to io.Writer) error {
		u.result.Reset(to)
		return errors.Join(applyDelta(u.ctx, u.result, size, old, u.instructions), u.result.Flush())
	})
}
