package folder

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"inseam/hostsync/source"
)

// A patch replaces all of a file from an offset on. A write in place is not atomic,
// so its patch is first stored in a journal, from which tidy completes it.
type patch struct {
	offset   int64
	old, new []byte
}

const patchHeader = 8 + 8 + 4

func (p patch) encode() []byte {
	data := slices.Concat(make([]byte, patchHeader), p.old, p.new)
	binary.BigEndian.PutUint64(data[4:], uint64(p.offset))
	binary.BigEndian.PutUint64(data[12:], uint64(len(p.old)))
	binary.BigEndian.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
	return data
}

// decodePatch fails on a journal that was itself cut short, before the file was touched.
func decodePatch(data []byte) (p patch, ok bool) {
	if len(data) < patchHeader || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return p, false
	}
	rest := data[patchHeader:]
	split := min(binary.BigEndian.Uint64(data[12:]), uint64(len(rest)))
	return patch{int64(binary.BigEndian.Uint64(data[4:])), rest[:split], rest[split:]}, true
}

// partlyApplied reports whether tail, which is the file from the offset on, is a
// mixture of the old and the new. Anything else is whole, or is a person's later work.
func (p patch) partlyApplied(tail []byte) bool {
	if len(tail) < min(len(p.old), len(p.new)) || bytes.Equal(tail, p.old) || bytes.Equal(tail, p.new) {
		return false
	}
	for i, b := range tail {
		if (i >= len(p.old) || b != p.old[i]) && (i >= len(p.new) || b != p.new[i]) {
			return false
		}
	}
	return true
}

func (p patch) apply(file *os.File) error {
	if _, err := file.WriteAt(p.new, p.offset); err != nil || len(p.new) >= len(p.old) {
		return err
	}
	return file.Truncate(p.offset + int64(len(p.new)))
}

// journaled stores p, has write carry it out, and closes the file.
func (t target) journaled(file *os.File, p patch, write func() error) (fs.FileInfo, error) {
	defer func() { _ = file.Close() }()
	if _, err := t.stage(t.journal, p.encode(), &source.Metadata{Mode: 0o600}); err != nil {
		return nil, err
	}
	err := syncFolder(t.folder)
	if err == nil {
		err = write()
	}
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, t.tidy())
	}
	info, err := file.Stat()
	return info, errors.Join(err, t.discard(t.journal))
}

// append adds data with one write, which the system keeps apart from others' appends.
func (t target) append(old fs.FileInfo, data []byte) (fs.FileInfo, error) {
	file, err := t.openToWrite(old, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	return t.journaled(file, patch{offset: old.Size(), new: data}, func() error {
		if !t.stillNames(old) {
			return errChanged
		}
		_, err := file.Write(data)
		keepMode(file, old)
		return err
	})
}

// overwrite changes the file from its first byte that differs, and so keeps its owner
// and attributes, and the programs that append to it.
func (t target) overwrite(old fs.FileInfo, data []byte, modified time.Time) (fs.FileInfo, error) {
	file, err := t.openToWrite(old, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	before := make([]byte, old.Size())
	if _, err := io.ReadFull(file, before); err != nil {
		return nil, errors.Join(errChanged, file.Close())
	}
	same := 0
	for same < min(len(before), len(data)) && before[same] == data[same] {
		same++
	}
	p := patch{int64(same), before[same:], data[same:]}
	return t.journaled(file, p, func() error {
		if _, err := expect(t.folder, t.name, fingerprint(old)); err != nil {
			return err
		}
		err := p.apply(file)
		keepMode(file, old)
		_ = t.folder.Chtimes(t.name, time.Time{}, modified) // A zero time changes nothing.
		return err
	})
}

func (t target) stillNames(info fs.FileInfo) bool {
	now, err := t.folder.Lstat(t.name)
	return err == nil && os.SameFile(now, info)
}

// keepMode sets the setgid bit again, which a write clears.
func keepMode(file *os.File, old fs.FileInfo) {
	if old.Mode()&fs.ModeSetgid != 0 {
		_ = file.Chmod(old.Mode() & source.ModeBits) // Only its owner can.
	}
}

// tidy completes a write in place that was cut short, and removes what changes keep
// beside the file.
func (t target) tidy() error {
	journal, err := t.folder.ReadFile(t.journal)
	if p, ok := decodePatch(journal); ok {
		err = t.complete(p)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(t.discard(t.journal), t.discard(t.temp))
}

func (t target) complete(p patch) error {
	info, err := t.folder.Lstat(t.name)
	if err != nil || !isFile(info) || info.Size() < p.offset || info.Size()-p.offset > int64(max(len(p.old), len(p.new))) {
		return err
	}
	file, err := t.openToWrite(info, os.O_RDWR)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	tail := make([]byte, info.Size()-p.offset)
	if _, err := file.ReadAt(tail, p.offset); err != nil || !p.partlyApplied(tail) {
		return err
	}
	return errors.Join(p.apply(file), file.Sync())
}
