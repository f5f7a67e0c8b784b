package folder

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"io/fs"
	"os"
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
	case !info.Mode().IsRegular():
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
func (f *Folder) Write(_ context.Context, p string, data []byte, version string) (entry source.Entry, err error) {
	name, temp := base(p), base(source.TempPath(p))
	how := named
	if version == "" {
		how = making
	}
	err = f.change(p, how, func(folder *os.Root) error {
		old, err := expect(folder, name, version)
		if err != nil {
			return err
		}
		if old != nil && readOnly(folder, old) {
			return model.Forbidden.Errorf("the file is read-only to the user that inseam runs as")
		}
		staged, err := stage(folder, temp, data, old)
		if err == nil {
			// Staging took time, in which a person may have saved the file.
			_, err = expect(folder, name, version)
		}
		if err == nil && old != nil {
			err = folder.Rename(temp, name)
		} else if err == nil {
			err = renameNew(folder, temp, folder, name)
		}
		if err != nil {
			_ = folder.Remove(temp) // The first error tells more.
			return err
		}
		entry = f.after(folder, p, staged)
		return nil
	})
	return entry, err
}

// readOnly reports whether a file's permissions forbid a change. A rename would
// not ask them, and would take someone else's file from its owner.
func readOnly(folder *os.Root, info fs.FileInfo) bool {
	file, err := folder.OpenFile(info.Name(), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		_ = file.Close()
	}
	return info.Mode().Perm()&0o222 == 0 || errors.Is(err, fs.ErrPermission)
}

// stage writes a file durably, with the mode and owner of old if there is one.
func stage(folder *os.Root, name string, data []byte, old fs.FileInfo) (fs.FileInfo, error) {
	if err := folder.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(data)
	if old != nil {
		keepOwner(file, old)
		// Disks without modes refuse this, and have none to keep.
		_ = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = file.Sync()
	}
	info, statErr := file.Stat()
	return info, errors.Join(err, statErr, file.Close())
}

// after describes the file that was just renamed to p. If someone has changed it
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
		if _, err := expect(folder, base(p), version); err != nil {
			return err
		}
		return folder.Remove(base(p))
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

// Tidy implements source.Writer.
func (f *Folder) Tidy(_ context.Context, p string) error {
	err := f.change(p, named, func(folder *os.Root) error { return folder.Remove(base(source.TempPath(p))) })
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
