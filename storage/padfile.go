package storage

import (
	"time"

	"inseam/storage/codec"
	"inseam/storage/kv"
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

// Code implements codec.Value.
func (f *PadFile) Code(c *codec.Codec) {
	codec.Array(c, f.Source[:])
	codec.Number(c, &f.Size)
	codec.Time(c, &f.Modified)
}

// PadFile returns the file at path, or nil.
func (v *View) PadFile(pad model.HostID, path string) (*PadFile, error) {
	f := &PadFile{Path: path}
	return optional(f, v.kv.Load(pathKey(kv.PadFile, pad, path), f))
}

// PadFiles visits the files whose paths start with prefix, in byte order, until
// visit returns false.
func (v *View) PadFiles(pad model.HostID, prefix string, visit func(*PadFile) bool) error {
	return v.scanPadFiles(pathKey(kv.PadFile, pad, prefix), visit)
}

func (v *View) scanPadFiles(prefix kv.Key, visit func(*PadFile) bool) error {
	return v.kv.Scan(prefix, nil, func(k kv.Key, value []byte) error {
		f := &PadFile{Path: k.Rest()}
		if err := codec.Decode(value, f); err != nil {
			return err
		}
		return kv.StopUnless(visit(f))
	})
}

// PutPadFile stores a file. The caller has claimed its Source.
func (tx *Tx) PutPadFile(pad model.HostID, f *PadFile) {
	tx.kv.Put(pathKey(kv.PadFile, pad, f.Path), f)
}

// DeletePadFile removes a file.
func (tx *Tx) DeletePadFile(pad model.HostID, path string) {
	tx.kv.Delete(pathKey(kv.PadFile, pad, path))
}
