// Package spool holds a large file's bytes on disk, where they cost no memory that
// the system cannot take back.
package spool

import (
	"errors"
	"os"

	"github.com/blevesearch/mmap-go"
)

// File is a temporary file that no other program knows of, and so may safely be mapped.
type File struct {
	*os.File
	mapped mmap.MMap
	// named says that the system, as Windows does, removes no file that is open.
	named bool
}

// Create makes an empty File in dir, or with "" in the system's own place.
func Create(dir string) (*File, error) {
	if dir != "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp(dir, "spool-")
	if err != nil {
		return nil, err
	}
	return &File{File: file, named: os.Remove(file.Name()) != nil}, nil
}

// Map returns all that was written, which is not empty. The bytes are good until
// Close or the next Map.
func (f *File) Map() (data []byte, err error) {
	if err = f.unmap(); err == nil {
		f.mapped, err = mmap.Map(f.File, mmap.RDWR, 0)
	}
	return f.mapped, err
}

func (f *File) unmap() error {
	if f.mapped == nil {
		return nil
	}
	return f.mapped.Unmap()
}

// Close removes the file.
func (f *File) Close() error {
	err := errors.Join(f.unmap(), f.File.Close())
	if f.named {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
