package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"

	"inseam/hostsync/remote"
)

const (
	// scratchDir has what a fetch has yet to finish.
	scratchDir = "scratch"
	// A power cut may spoil what was not synced, and a reader may stop before the end.
	// So an object up to this size is checked before any of it is given out, and a
	// larger one, of which there are few, is synced.
	smallObject = 1 << 20
)

var (
	errDamaged = errors.New("the fetched objects are incomplete")
	kinds      = []plumbing.ObjectType{plumbing.BlobObject, plumbing.TreeObject, plumbing.CommitObject, plumbing.TagObject}
)

func damaged(cause error) error { return fmt.Errorf("%w: %w", errDamaged, cause) }

// objects is a directory with each object's plain bytes in a file KIND/ID, so
// that none has to be in memory whole, as it has in go-git's store.
type objects struct {
	dir string
	// room fails while the disk is nearly full.
	room func() error
}

func (o objects) path(names ...string) string {
	return filepath.Join(o.dir, filepath.Join(names...))
}

func (o objects) file(kind plumbing.ObjectType, id plumbing.Hash) string {
	return o.path(kind.String(), id.String())
}

func (o objects) makeDirs() error {
	err := os.MkdirAll(o.path(scratchDir), 0o700)
	for _, kind := range kinds {
		err = errors.Join(err, os.MkdirAll(o.path(kind.String()), 0o700))
	}
	return err
}

// stage returns the name of a new file in scratchDir, which fill has written.
func (o objects) stage(durable bool, fill func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp(o.path(scratchDir), "")
	if err != nil {
		return "", err
	}
	if err = fill(roomCheckedWriter{file, o.room}); err == nil && durable {
		err = file.Sync()
	}
	return file.Name(), errors.Join(err, file.Close())
}

// roomCheckedWriter writes only while there is room, since the store shares the disk.
type roomCheckedWriter struct {
	file io.Writer
	room func() error
}

func (s roomCheckedWriter) Write(p []byte) (int, error) {
	if err := s.room(); err != nil {
		return 0, err
	}
	return s.file.Write(p)
}

// put stores the size bytes that fill writes.
func (o objects) put(kind plumbing.ObjectType, size int64, fill func(io.Writer) error) (plumbing.Hash, error) {
	sum := plumbing.NewHasher(kind, size)
	staged, err := o.stage(size > smallObject, func(file io.Writer) error { return fill(io.MultiWriter(file, sum)) })
	if err != nil {
		return plumbing.ZeroHash, err
	}
	id := sum.Sum()
	return id, os.Rename(staged, o.file(kind, id))
}

// kindOf returns InvalidObject for an object that is not there.
func (o objects) kindOf(id plumbing.Hash) plumbing.ObjectType {
	for _, kind := range kinds {
		if _, err := os.Stat(o.file(kind, id)); err == nil {
			return kind
		}
	}
	return plumbing.InvalidObject
}

func (o objects) size(kind plumbing.ObjectType, id plumbing.Hash) (int64, error) {
	info, err := os.Stat(o.file(kind, id))
	if err != nil {
		return 0, damaged(err)
	}
	return info.Size(), nil
}

func (o objects) open(kind plumbing.ObjectType, id plumbing.Hash) (io.ReadCloser, error) {
	size, err := o.size(kind, id)
	if err != nil {
		return nil, err
	}
	// Unlike os.Open, this lets Windows remove the file meanwhile.
	file, err := os.OpenInRoot(o.path(kind.String()), id.String())
	if err != nil {
		return nil, err
	}
	object := &checked{file, o.file(kind, id), id, plumbing.NewHasher(kind, size)}
	if size > smallObject {
		return object, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = data.ReadFrom(object)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return io.NopCloser(data), nil
}

func (o objects) read(kind plumbing.ObjectType, id plumbing.Hash) ([]byte, error) {
	r, err := o.open(kind, id)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

// checked is an object that fails at its end if its bytes are spoilt.
type checked struct {
	io.ReadCloser
	name string
	id   plumbing.Hash
	sum  plumbing.Hasher
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	_, _ = c.sum.Write(p[:n]) // a hash takes everything
	if errors.Is(err, io.EOF) && c.sum.Sum() != c.id {
		// The next Open misses it, and fetches all again.
		err = remote.Explain(errors.Join(errDamaged, os.Remove(c.name)))
	}
	return n, err
}

// sweep removes all but the live objects, and counts those that are missing.
func (o objects) sweep(live map[plumbing.Hash]bool) (missing int, err error) {
	missing = len(live)
	for _, kind := range kinds {
		files, err := os.ReadDir(o.path(kind.String()))
		for _, file := range files {
			if id := plumbing.NewHash(file.Name()); live[id] {
				missing--
			} else if err == nil {
				err = os.Remove(o.path(kind.String(), file.Name()))
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return missing, os.RemoveAll(o.path(scratchDir))
}
