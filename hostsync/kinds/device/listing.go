package device

import (
	"context"
	"hash/maphash"
	"path"
	"strings"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	// maxListing bounds the memory of one listing, in which an entry counts as its
	// texts and entryBytes. That is about two million files.
	maxListing = 512 << 20
	entryBytes = 200
	maxMounts  = 1000
)

var errNotListed = model.Unavailable.Errorf("the device did not list it")

// tree is a listing's folders, by path.
type tree map[string]*listed

type listed struct {
	entries []source.Entry
	// err says why the entries may not be all.
	err error
}

func (t tree) readDir(_ context.Context, dir string) ([]source.Entry, error) {
	if l := t[dir]; l != nil {
		return l.entries, l.err
	}
	return nil, errNotListed
}

// records calls emit with each folder's heading, and then with each of its entries.
// emit may not keep the record.
func (t tree) records(emit func(dir string, record []byte)) {
	var e encoder
	for dir, l := range t {
		e = e[:0]
		e.flag(true)
		e.text(dir)
		e.outcome(l.err)
		emit(dir, e)
		for _, entry := range l.entries {
			e = e[:0]
			e.flag(false)
			e.text(path.Base(entry.Path))
			e.entry(entry)
			emit(dir, e)
		}
	}
}

// sum changes when anything in the tree does, whatever the order.
func (t tree) sum(seed maphash.Seed) (sum uint64) {
	var hash maphash.Hash
	t.records(func(dir string, record []byte) {
		hash.SetSeed(seed)
		_, _ = hash.WriteString(dir) // Neither fails.
		_, _ = hash.Write(record)
		sum += hash.Sum64()
	})
	return sum
}

// treeReader builds a tree from the parts of a listing.
type treeReader struct {
	tree tree
	// dir is the folder whose entries are coming, and names are those so far.
	dir   string
	names map[string]bool
	// room is what is left of maxListing.
	room, mounts int
}

func newTreeReader() *treeReader { return &treeReader{tree: tree{}, room: maxListing} }

var errListingSize = model.TooLarge.Errorf("the folder has more than about two million files, or a thousand mounts; link its parts singly, or use --exclude")

// read takes one part. A fault of the frame is in d.
func (r *treeReader) read(d *decoder) error {
	for d.more() {
		before := len(d.rest)
		if d.flag() {
			r.readHeading(d)
		} else {
			r.readEntry(d)
		}
		if r.room -= entryBytes + len(r.dir) + before - len(d.rest); r.room < 0 || r.mounts > maxMounts {
			return errListingSize
		}
	}
	return nil
}

func (r *treeReader) readHeading(d *decoder) {
	r.dir, r.names = d.path(), map[string]bool{}
	d.require(r.tree[r.dir] == nil, "a folder is listed twice")
	r.tree[r.dir] = &listed{err: d.outcome()}
}

func (r *treeReader) readEntry(d *decoder) {
	name := d.path()
	d.require(r.names != nil && name != "" && !strings.Contains(name, "/") && !r.names[name], "an entry is listed twice, or out of place")
	e := d.entry(source.Join(r.dir, name))
	d.require(len(e.Path) <= model.MaxPath || e.Skip != "", "a path is too long")
	if d.err != nil {
		return
	}
	if r.names[name] = true; e.Mount {
		r.mounts++
	}
	l := r.tree[r.dir]
	l.entries = append(l.entries, e)
}

// summary writes the result of a listing, which follows its last part.
func (e *encoder) summary(l source.Listing) {
	e.text(l.Root)
	e.text(l.Revision)
	e.number(int64(l.Rules))
	e.text(l.Cursor)
	e.flag(l.Unchanged)
}

func (d *decoder) summary() source.Listing {
	return source.Listing{Root: d.text(maxMark), Revision: d.text(maxMark), Rules: uint64(d.number()), Cursor: d.text(maxMark), Unchanged: d.flag()}
}
