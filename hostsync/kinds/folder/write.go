package folder

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

var errChanged = model.Conflict.Errorf("it changed on the host meanwhile")

// pathLocks keeps our own writers from coming between another's check and rename.
type pathLocks [32]sync.Mutex

func (l *pathLocks) lock(p string) (unlock func()) {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(p))
	mu := &l[hash.Sum32()%uint32(len(l))]
	mu.Lock()
	return mu.Unlock
}

// expect returns the file at name if it has this version. With no version there
// must be no file, and the result is nil.
func expect(folder *os.Root, name, version string) (fs.FileInfo, error) {
	info, err := lstat(folder, name)
	switch err = nameError(err, version == ""); {
	case version == "" && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !isFile(info):
		return nil, model.Conflict.Errorf("it is a folder, a link or a special file")
	case fingerprint(info) != version:
		return nil, errChanged
	}
	return info, nil
}

// change runs apply in the folder of p, and makes the result durable.
func (f *Folder) change(p string, how opening, apply func(folder *os.Root) error) error {
	defer f.writing.lock(p)()
	defer f.recent.clear()
	folder, err := f.openFolder(source.Parent(p), how)
	if err != nil {
		return err
	}
	defer closeRoot(folder)
	if err = apply(folder); err == nil {
		err = syncFolder(folder)
	}
	return describe(p, err)
}

// Write implements source.Writer.
func (f *Folder) Write(_ context.Context, p string, data []byte, version string) (source.Entry, error) {
	return f.put(p, data, version, nil)
}

// Restore implements source.Disk.
func (f *Folder) Restore(_ context.Context, p string, data []byte, version string, was source.Metadata) (source.Entry, error) {
	return f.put(p, data, version, &was)
}

// put writes a file. was, if not nil, is the metadata that it had with these bytes.
func (f *Folder) put(p string, data []byte, version string, was *source.Metadata) (entry source.Entry, err error) {
	how := named
	if version == "" {
		how = making
	}
	err = f.change(p, how, func(folder *os.Root) error {
		t := targetIn(folder, p)
		old, err := expect(folder, t.name, version)
		if err != nil {
			return err
		}
		var written fs.FileInfo
		if old == nil {
			written, err = t.create(data, was)
		} else {
			written, err = t.replace(old, data, was)
		}
		if err == nil {
			entry = f.after(folder, p, written)
		}
		return err
	})
	return entry, err
}

// Append implements source.Disk.
func (f *Folder) Append(_ context.Context, p string, data []byte, version string) (entry source.Entry, err error) {
	err = f.change(p, named, func(folder *os.Root) error {
		info, err := lstat(folder, base(p))
		switch {
		case err != nil:
			return err
		case !isFile(info) || version != "" && fingerprint(info) != version:
			return errChanged
		case hardLinked(info) || info.Mode()&fs.ModeSetuid != 0:
			return source.ErrRewrite
		}
		written, err := targetIn(folder, p).append(info, data)
		if err == nil {
			entry = f.after(folder, p, written)
		}
		return err
	})
	return entry, err
}

// Metadata implements source.Disk.
func (f *Folder) Metadata(_ context.Context, p string) (m source.Metadata, err error) {
	folder, err := f.openFolder(source.Parent(p), named)
	if err != nil {
		return m, err
	}
	defer closeRoot(folder)
	m, err = targetIn(folder, p).metadata()
	return m, describe(p, err)
}

// after describes the file that was just written at p. If someone has changed it
// already, the version is one that the next look will find outdated.
func (f *Folder) after(folder *os.Root, p string, was fs.FileInfo) source.Entry {
	now, err := folder.Lstat(base(p))
	if err != nil || !os.SameFile(now, was) || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime()) {
		now = was
	}
	return f.entry(p, now)
}

// Remove implements source.Writer.
func (f *Folder) Remove(_ context.Context, p, version string) error {
	return f.change(p, named, func(folder *os.Root) error {
		old, err := expect(folder, base(p), version)
		if old == nil {
			return cmp.Or(err, fs.ErrNotExist)
		}
		return targetIn(folder, p).remove(old)
	})
}

// Move implements source.Writer.
func (f *Folder) Move(_ context.Context, from, to, version string) (entry source.Entry, err error) {
	err = f.change(from, named, func(folder *os.Root) error {
		info, err := expect(folder, base(from), version)
		if info == nil {
			return cmp.Or(err, fs.ErrNotExist)
		}
		target, err := f.openFolder(source.Parent(to), making)
		if err != nil {
			return err
		}
		defer closeRoot(target)
		if _, err := expect(target, base(to), ""); err != nil {
			return describe(to, err)
		}
		if err := renameNew(folder, base(from), target, base(to)); err != nil {
			return err
		}
		entry = f.after(target, to, info)
		return syncFolder(target)
	})
	return entry, err
}

// MoveFolder implements source.Disk.
func (f *Folder) MoveFolder(_ context.Context, from, to string) error {
	defer f.walked.clear()
	return f.change(from, named, func(folder *os.Root) error {
		info, err := lstat(folder, base(from))
		switch {
		case err != nil:
			return err
		case !info.IsDir():
			return errChanged
		case f.holdsData(info):
			return model.Forbidden.Errorf("it holds inseam's own data directory")
		}
		target, err := f.openFolder(source.Parent(to), making)
		if err != nil {
			return err
		}
		defer closeRoot(target)
		if err := renameNew(folder, base(from), target, base(to)); err != nil {
			return err
		}
		return syncFolder(target)
	})
}

// holdsData reports whether dir is our data directory, or a folder above it.
func (f *Folder) holdsData(dir fs.FileInfo) bool {
	above, _ := RealPath(f.dataDir)
	for ; f.private != nil && above != filepath.Dir(above); above = filepath.Dir(above) {
		if info, err := os.Stat(above); err == nil && os.SameFile(info, dir) {
			return true
		}
	}
	return false
}

// RemoveFolder implements source.Disk.
func (f *Folder) RemoveFolder(_ context.Context, dir string) error {
	defer f.walked.clear()
	return f.change(dir, named, func(folder *os.Root) error { return removeFolder(folder, base(dir)) })
}

// Tidy implements source.Writer.
func (f *Folder) Tidy(_ context.Context, p string) error {
	err := f.change(p, named, func(folder *os.Root) error { return targetIn(folder, p).tidy() })
	if errors.Is(err, model.NotFound) {
		return nil
	}
	return err
}

// syncFolder makes a folder's entries durable, where the system has a way.
func syncFolder(folder *os.Root) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := folder.Open(".")
	if err != nil {
		return err
	}
	if err = dir.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return errors.Join(err, dir.Close())
}
