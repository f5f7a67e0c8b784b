package storage

import (
	"time"

	"inseam/storage/model"
)

// PadFile is a file of the pad, the host whose bytes live in this store. The
// catalog follows these as it follows any other host's files.
type PadFile struct {
	// Path is not stored in the file: it is its key.
	Path     string
	Source   model.BlobKey
	Size     int64
	Modified time.Time
}

func (f *PadFile) fields(c *codec) {
	c.array(f.Source[:])
	number(c, &f.Size)
	c.time(&f.Modified)
}

// PadFile returns the file at path, or nil.
func (v *View) PadFile(pad model.HostID, path string) (*PadFile, error) {
	f := &PadFile{Path: path}
	return optional(f, v.load(pathKey(keyPadFile, pad, path), f))
}

// PadFiles visits the files whose paths start with prefix, in byte order, until
// visit returns false.
func (v *View) PadFiles(pad model.HostID, prefix string, visit func(*PadFile) bool) error {
	return v.scanPadFiles(pathKey(keyPadFile, pad, prefix), visit)
}

func (v *View) scanPadFiles(prefix key, visit func(*PadFile) bool) error {
	return v.scan(prefix, nil, func(k, value []byte) error {
		f := &PadFile{Path: string(k[idEnd:])}
		if err := decode(value, f); err != nil {
			return err
		}
		return stopUnless(visit(f))
	})
}

// PutPadFile stores a file. The caller has claimed its Source.
func (tx *Tx) PutPadFile(pad model.HostID, f *PadFile) {
	tx.set(pathKey(keyPadFile, pad, f.Path), encode(f))
}

// DeletePadFile removes a file.
func (tx *Tx) DeletePadFile(pad model.HostID, path string) { tx.delete(pathKey(keyPadFile, pad, path)) }
