// Package pad is the host whose files live in our own store. To the workers it is
// a source like any other, so that writes, versions and extraction are written
// once; a file shares its blob with its record.
package pad

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"
	"time"

	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
)

// Pad is a source and a writer.
type Pad struct {
	store   *storage.Store
	network model.NetworkID
	host    model.HostID
}

// New returns the source of a network's pad.
func New(store *storage.Store, host *model.Host) *Pad {
	return &Pad{store: store, network: host.Network, host: host.ID}
}

// Traits implements source.Source. The pad can have no ignore files.
func (p *Pad) Traits() source.Traits {
	return source.Traits{Parallel: 2, Rescan: 24 * time.Hour, Filtered: true}
}

func entry(f *storage.PadFile) source.Entry {
	return source.Entry{Path: f.Path, Size: f.Size, Modified: f.Modified, Version: hex.EncodeToString(f.Source[:8])}
}

// List implements source.Source.
func (p *Pad) List(context.Context, source.Request) (source.Listing, error) {
	v := p.store.View()
	defer v.Close()
	var files source.Flat
	err := v.PadFiles(p.host, "", func(f *storage.PadFile) bool { files.Add(entry(f)); return true })
	return source.Listing{ReadDir: files.ReadDir}, err
}

// Stat implements source.Source.
func (p *Pad) Stat(_ context.Context, path string) (source.Entry, error) {
	return storage.Look(p.store, func(v *storage.View) (source.Entry, error) { return p.stat(v, path) })
}

func (p *Pad) stat(v *storage.View, path string) (source.Entry, error) {
	if f, err := v.PadFile(p.host, path); err != nil {
		return source.Entry{}, err
	} else if f != nil {
		return entry(f), nil
	}
	folder := source.Entry{Path: path, Dir: path == ""}
	err := v.PadFiles(p.host, path+"/", func(*storage.PadFile) bool { folder.Dir = true; return false })
	if err == nil && !folder.Dir {
		err = notFound(path)
	}
	return folder, err
}

func notFound(path string) error { return model.NotFound.Errorf("%s is not in the pad", path) }

// Open implements source.Source.
func (p *Pad) Open(_ context.Context, path string) (io.ReadCloser, error) {
	v := p.store.View()
	defer v.Close()
	f, err := v.PadFile(p.host, path)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, notFound(path)
	}
	data, err := v.BlobBytes(f.Source)
	return io.NopCloser(bytes.NewReader(data)), err
}

// Close implements source.Source.
func (p *Pad) Close() error { return nil }

// Write implements source.Writer.
func (p *Pad) Write(ctx context.Context, path string, data []byte, version string) (source.Entry, error) {
	claim := p.store.Claim(storage.SourceKey(p.network, sha256.Sum256(data)))
	defer claim.Release()
	if !claim.Stored {
		if err := claim.Stage(ctx, storage.Interactive, storage.PackSource(data)); err != nil {
			return source.Entry{}, err
		}
	}
	f := &storage.PadFile{Path: path, Source: claim.Key, Size: int64(len(data))}
	err := p.store.Commit(ctx, storage.Interactive, func(tx *storage.Tx) error {
		_, err := p.expect(tx, path, version)
		f.Modified = tx.Now()
		tx.PutBlob(claim)
		tx.PutPadFile(p.host, f)
		return err
	})
	return entry(f), err
}

// expect returns the file at path if it has this version. With no version, it
// checks that a file can be made there.
func (p *Pad) expect(tx *storage.Tx, path, version string) (*storage.PadFile, error) {
	f, err := tx.PadFile(p.host, path)
	switch {
	case err != nil:
		return nil, err
	case f == nil && version != "":
		return nil, notFound(path)
	case f != nil && entry(f).Version != version:
		return nil, model.Conflict.Errorf("%s changed meanwhile", path)
	case f != nil:
		return f, nil
	}
	if e, _ := p.stat(tx.View, path); e.Dir {
		return nil, model.Conflict.Errorf("%s is a folder", path)
	}
	for above := path; strings.Contains(above, "/"); {
		above = source.Parent(above)
		if f, err := tx.PadFile(p.host, above); err != nil {
			return nil, err
		} else if f != nil {
			return nil, model.Conflict.Errorf("%s is a file, not a folder", above)
		}
	}
	return nil, nil
}

// take removes the file at path, which has this version, and returns it.
func (p *Pad) take(tx *storage.Tx, path, version string) (*storage.PadFile, error) {
	f, err := p.expect(tx, path, version)
	if err == nil && f == nil {
		err = notFound(path)
	}
	tx.DeletePadFile(p.host, path)
	return f, err
}

// Remove implements source.Writer.
func (p *Pad) Remove(ctx context.Context, path, version string) error {
	return p.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		_, err := p.take(tx, path, version)
		return err
	})
}

// Move implements source.Writer.
func (p *Pad) Move(ctx context.Context, from, to, version string) (moved source.Entry, err error) {
	err = p.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		if _, err := p.expect(tx, to, ""); err != nil {
			return err
		}
		f, err := p.take(tx, from, version)
		if err == nil {
			f.Path = to
			tx.PutPadFile(p.host, f)
			moved = entry(f)
		}
		return err
	})
	return moved, err
}

// maxMovedFolder is the most files that one transaction moves.
const maxMovedFolder = 1000

// MoveFolder implements source.FolderMover.
func (p *Pad) MoveFolder(ctx context.Context, from, to string) error {
	return p.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		if _, err := p.expect(tx, to, ""); err != nil {
			return err
		}
		var files []storage.PadFile
		err := tx.PadFiles(p.host, from+"/", func(f *storage.PadFile) bool {
			files = append(files, *f)
			return len(files) <= maxMovedFolder
		})
		if len(files) > maxMovedFolder {
			return model.TooLarge.Errorf("%s has over %d documents; move its subfolders", from, maxMovedFolder)
		}
		for _, f := range files {
			tx.DeletePadFile(p.host, f.Path)
			f.Path = to + f.Path[len(from):]
			tx.PutPadFile(p.host, &f)
		}
		return err
	})
}

// Tidy implements source.Writer. A write here is one transaction, and leaves
// nothing behind.
func (p *Pad) Tidy(context.Context, string) error { return nil }
