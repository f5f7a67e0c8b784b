package folder

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

var (
	errReadOnly      = model.Forbidden.Errorf("the file is read-only to the user that inseam runs as")
	errOpenElsewhere = model.Conflict.Errorf("another program has it open for writing, and would lose what it writes next; append to it, or try again once that program has closed it")
)

// target is a file that is being changed, in its open folder.
type target struct {
	folder *os.Root
	// temp and journal are the names of the files that a change may need beside it.
	name, temp, journal string
}

func targetIn(folder *os.Root, p string) target {
	return target{folder, base(p), base(source.TempPath(p)), base(source.TempPath(p + "\x00journal"))}
}

// openToWrite opens the file that info describes, if its permissions allow a change.
// A rename would not ask them, so every change does this first.
func (t target) openToWrite(info fs.FileInfo, flags int) (*os.File, error) {
	if info.Mode().Perm()&0o222 == 0 {
		return nil, errReadOnly
	}
	file, err := t.folder.OpenFile(t.name, flags|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, errReadOnly
	}
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
		return nil, errors.Join(errChanged, err, file.Close())
	}
	return file, nil
}

func (t target) checkWritable(info fs.FileInfo) error {
	file, err := t.openToWrite(info, os.O_WRONLY)
	if errors.Is(err, syscall.ETXTBSY) {
		return nil // A program that runs may be replaced, though not opened.
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (t target) metadata() (source.Metadata, error) {
	file, err := openFile(t.folder, t.name)
	if err != nil {
		return source.Metadata{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return source.Metadata{}, err
	}
	return source.Metadata{Mode: info.Mode() & source.ModeBits, Modified: info.ModTime(), Owner: ownerOf(info), Attributes: attributes(file)}, nil
}

// stage writes a new file durably, with as much of m as the disk and our user allow.
func (t target) stage(name string, data []byte, m *source.Metadata) (fs.FileInfo, error) {
	if err := t.discard(name); err != nil {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	if m != nil {
		mode = 0o600
	}
	file, err := t.folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	_, err = file.Write(data)
	if m != nil {
		setMetadata(file, *m)
		_ = t.folder.Chtimes(name, time.Time{}, m.Modified) // A zero time changes nothing.
	}
	if err == nil {
		err = file.Sync()
	}
	info, statErr := file.Stat()
	if err = errors.Join(err, statErr, file.Close()); err != nil {
		_ = t.discard(name) // The first error tells more.
	}
	return info, err
}

// setMetadata sets the owner first, since that clears the rest. A file that cannot
// have its user or group must not run as ours instead.
func setMetadata(file *os.File, m source.Metadata) {
	if m.Owner != nil && file.Chown(m.Owner.User, m.Owner.Group) != nil {
		m.Mode &^= fs.ModeSetuid
		if file.Chown(-1, m.Owner.Group) != nil {
			m.Mode &^= fs.ModeSetgid
		}
	}
	setAttributes(file, m.Attributes)
	_ = file.Chmod(m.Mode & source.ModeBits) // Disks without modes refuse this, and have none to keep.
}

func (t target) discard(name string) error {
	if err := t.folder.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (t target) create(data []byte, m *source.Metadata) (fs.FileInfo, error) {
	staged, err := t.stage(t.temp, data, m)
	if err != nil {
		return nil, err
	}
	if err = renameNew(t.folder, t.temp, t.folder, t.name); err != nil {
		_ = t.discard(t.temp) // The first error tells more.
	}
	return staged, err
}

// replace gives the file new bytes. It swaps a new file in where it can prove that no
// program is writing to the old one, and otherwise writes into the old one.
func (t target) replace(old fs.FileInfo, data []byte, was *source.Metadata) (fs.FileInfo, error) {
	if err := t.checkWritable(old); err != nil {
		return nil, err
	}
	m, err := t.metadata()
	if err != nil {
		return nil, err
	}
	if was != nil {
		m = m.Restored(*was)
	} else {
		m = m.Edited()
	}
	// A hard link may lie outside the host, and so must keep the old bytes.
	g, err := t.guard(old)
	g.release()
	switch {
	case err != nil:
		return nil, err
	case g.blind && !hardLinked(old) && old.Mode()&fs.ModeSetuid == 0:
		return t.overwrite(old, data, m.Modified)
	}
	staged, err := t.stage(t.temp, data, &m)
	if err != nil {
		return nil, err
	}
	return staged, errors.Join(t.swap(old, staged), t.discard(t.temp))
}

// swap puts the staged file in place, unless the old one was written to up to the
// very moment of the swap.
func (t target) swap(old, staged fs.FileInfo) error {
	g, err := t.guard(old)
	if err != nil {
		return err
	}
	defer g.release()
	err = exchange(t.folder, t.temp, t.name)
	if errors.Is(err, errors.ErrUnsupported) {
		return t.folder.Rename(t.temp, t.name)
	}
	if err != nil || g.intact(t.temp) {
		return err
	}
	if err := exchange(t.folder, t.temp, t.name); err != nil || !t.isAt(t.temp, staged) {
		return t.rescue()
	}
	return errChanged
}

// remove deletes the file, unless it was written to up to that very moment.
func (t target) remove(old fs.FileInfo) error {
	if err := t.checkWritable(old); err != nil {
		return err
	}
	g, err := t.guard(old)
	if err != nil {
		return err
	}
	defer g.release()
	if err := t.folder.Rename(t.name, t.temp); err != nil {
		return err
	}
	if g.intact(t.temp) {
		return t.discard(t.temp)
	}
	if renameNew(t.folder, t.temp, t.folder, t.name) != nil {
		return t.rescue()
	}
	return errChanged
}

// rescue keeps, under a name of its own, a person's save that cannot be put back
// because they have saved again.
func (t target) rescue() error {
	name := "conflict-" + rand.Text()[:8]
	if err := renameNew(t.folder, t.temp, t.folder, name); err != nil {
		return err
	}
	return model.Unavailable.Errorf("it was saved twice during the change; one save is kept beside it as %s", name)
}

// isAt reports whether name is the file that info describes, with the same bytes.
func (t target) isAt(name string, info fs.FileInfo) bool {
	now, err := t.folder.Lstat(name)
	return err == nil && sameBytes(now, info)
}

// sameBytes leaves out the time of the last change, which a rename sets.
func sameBytes(a, b fs.FileInfo) bool {
	fileA, _ := changeMarks(a)
	fileB, _ := changeMarks(b)
	return fileA == fileB && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// A guard notices other programs' writes to a file that is about to be unlinked.
type guard struct {
	target
	old fs.FileInfo
	// blind says that the system does not tell who has the file open.
	blind bool
	// file and contended are nil unless a lease is held.
	file      *os.File
	contended func() bool
}

// guard fails if the file has changed, or another program has it open for writing.
func (t target) guard(old fs.FileInfo) (guard, error) {
	file, err := openFile(t.folder, t.name)
	if err != nil {
		return guard{}, err
	}
	g := guard{target: t, old: old, file: file}
	g.contended, err = excludeWriters(file)
	g.blind = errors.Is(err, errors.ErrUnsupported)
	if err == nil || g.blind {
		_, err = expect(t.folder, t.name, fingerprint(old))
	}
	if err != nil || g.contended == nil {
		g.release()
		g.file = nil
	}
	return g, err
}

// intact reports whether the file, now called name, is still the one that was read.
func (g guard) intact(name string) bool {
	return g.isAt(name, g.old) && (g.contended == nil || !g.contended())
}

func (g guard) release() {
	if g.file != nil {
		_ = g.file.Close()
	}
}
