package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"os"
	"path"
	"strconv"
	"sync/atomic"

	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/indexer/extract/archive"
	"inseam/storage/model"
)

const maxMembers = 1_000_000

var (
	errTooMany  = fmt.Errorf("%w: it has more than %d members", extract.ErrTooLarge, maxMembers)
	errLongName = fmt.Errorf("%w: a member's path has more than %d bytes", extract.ErrTooLarge, model.MaxPath)
)

// A walk gives the members of one file their paths, which are only ever keys: no file
// is made under such a name.
type walk struct {
	*Reader
	file     *model.Record
	unpacker extract.Unpacker
	// paths has a hash of each path so far, and how often it came.
	paths map[uint64]uint32
	seed  maphash.Seed
	count int
	// sifted has the archives whose host sends members in place of bytes.
	sifted map[string]bool
	// hidden says that a rule hides some member.
	hidden atomic.Bool
	// failure is an error of the host's or of this machine's, after which nothing is
	// known of the file. Any other is the file's own fault.
	failure error
}

// member is a document within a walk's file.
type member struct {
	archive.Member
	path string
	// fault is why Content failed.
	fault error
}

func (m *member) Read(p []byte) (int, error) {
	n, err := m.Content.Read(p)
	if err != nil && err != io.EOF {
		m.fault = err
	}
	return n, err
}

func (r *Reader) newWalk(file *model.Record) *walk {
	w := &walk{Reader: r, file: file, paths: map[uint64]uint32{}, sifted: map[string]bool{}, seed: maphash.MakeSeed()}
	w.unpacker = extract.Unpacker{Allowance: archive.AllowanceFor(file.Size), OnDisk: w.onDisk}
	return w
}

// hostFile notes the errors of a host's file as the walk's failure.
type hostFile struct {
	io.Reader
	walk *walk
}

func (f hostFile) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if err != nil && err != io.EOF {
		f.walk.failure = cmp.Or(f.walk.failure, err)
	}
	return n, err
}

// open returns the bytes of the walk's file, or what stands for them.
func (w *walk) open(ctx context.Context) (content io.Reader, release func(), err error) {
	file, err := w.host.Source.Open(ctx, w.file.Path)
	content = file
	if headed, ok := file.(source.Headed); ok && headed.Head() != nil && headed.Head().Withheld {
		content, w.sifted[w.file.Path] = headed.Members(), true
	}
	return hostFile{content, w}, func() { _ = file.Close() }, err
}

// enter visits the members of the file, or of a member, at holder. It returns that
// one's fault, or else a failure.
func (w *walk) enter(ctx context.Context, holder, mime string, content io.Reader, visit func(*member) error) (fault, err error) {
	var skipped error
	if w.sifted[holder] {
		mime = extract.MimeSifted
	}
	fault = w.unpacker.Walk(ctx, path.Base(holder), mime, content, func(found archive.Member) error {
		if w.count++; w.count > maxMembers {
			return errTooMany
		}
		m := &member{Member: found}
		switch name := source.MemberName(found.Name); {
		case found.Hidden:
			w.hidden.Store(true)
			return nil
		case found.Part.Number > 0:
			m.path = w.unique(found.Part.Path(holder))
		case name == "":
			return nil
		default:
			m.path = w.unique(holder + model.MemberMark + name)
		}
		if len(m.path) > model.MaxPath {
			skipped = errLongName
			return nil
		}
		if found.Sifted {
			w.sifted[m.path] = true
			defer delete(w.sifted, m.path)
		}
		if err = ctx.Err(); err == nil {
			err = visit(m)
		}
		return err
	})
	if err == nil && errors.Is(fault, extract.ErrWorker) {
		err = fault
	}
	return cmp.Or(fault, skipped), cmp.Or(err, ctx.Err(), w.failure)
}

// unique numbers a path that has come before. The number is a folder, so that rules
// about the name hold for each copy.
func (w *walk) unique(p string) string {
	key := maphash.String(w.seed, p)
	if w.paths[key]++; w.paths[key] == 1 {
		return p
	}
	dir, name := path.Split(p)
	return w.unique(dir + "(" + strconv.Itoa(int(w.paths[key])) + ")/" + name)
}

func (w *walk) has(p string) bool { return w.paths[maphash.String(w.seed, p)] > 0 }

// onDisk uses a file of this machine's where it is, and spools any other.
func (w *walk) onDisk(content io.Reader) (*os.File, func(), error) {
	if opened, ok := content.(hostFile); ok {
		if local, ok := opened.Reader.(*os.File); ok {
			return local, func() {}, nil
		}
	}
	b, from := &buffer{store: w.host.Store}, &member{Member: archive.Member{Content: content}}
	err := b.spill()
	if err == nil {
		_, err = b.fill(from, math.MaxInt)
	}
	// What has come of a broken stream may still hold members.
	if err != nil && from.fault == nil {
		w.failure = cmp.Or(w.failure, err)
		b.close()
		return nil, nil, err
	}
	return b.file.File, b.close, nil
}

// fetch reads as much of a member as its record needs.
func (w *walk) fetch(ctx context.Context, m *member) (*Document, error) {
	e := source.Entry{Path: m.path, Size: m.Size, Modified: cmp.Or(m.Modified, w.file.Modified)}
	if !m.Modified.IsZero() {
		e.Version = strconv.FormatInt(m.Modified.Unix(), 36)
	}
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(m), nil }
	doc, err := w.Fetch(ctx, e, Request{Lane: extract.OCR, open: open, member: m})
	if err == nil {
		doc.within = int64(len(m.path) - len(w.file.Path))
	}
	return doc, err
}

// rest returns all the bytes of a member that has members, and releases its document.
func (m *member) rest(doc *Document) io.Reader {
	defer doc.Release()
	return io.MultiReader(bytes.NewReader(bytes.Clone(doc.Data)), m.Content)
}
