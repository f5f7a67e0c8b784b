package storage

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"inseam/storage/model"
)

// A backup is backupMagic and then fields, each after its length: the format,
// the secret, each key and its value, an empty field, and the SHA-256 of all the
// fields before it.
const backupMagic = "inseam backup\n"

// IsBackup reports whether head is the start of a backup. The length of the first
// field tells one from a text that begins with the same words.
func IsBackup(head []byte) bool {
	rest, found := bytes.CutPrefix(head, []byte(backupMagic))
	return found && len(rest) > 0 && rest[0] < '\t'
}

// Backup writes the store as of one moment, while commits go on. The result
// holds the store's secret, and so must be kept private.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	s.flushAudit(ctx)
	v := s.View()
	defer v.Close()
	// The buffer keeps its first error for Flush.
	out, sum := bufio.NewWriterSize(w, 1<<20), sha256.New()
	put := func(field []byte) error {
		sum.Write(field)
		_, _ = out.Write(binary.AppendUvarint(nil, uint64(len(field))))
		_, err := out.Write(field)
		return err
	}
	_, _ = out.WriteString(backupMagic)
	_, _ = put([]byte(strconv.Itoa(Format()))), put(s.secrets.root)
	if err := v.scan(nil, nil, func(k, value []byte) error { return errors.Join(put(k), put(value), ctx.Err()) }); err != nil {
		return fmt.Errorf("back up: %w", err)
	}
	_, _ = put(nil), put(sum.Sum(nil))
	return out.Flush()
}

var errBadBackup = model.Invalid.Errorf("the backup is cut short or damaged")

type backupReader struct {
	in  *bufio.Reader
	sum hash.Hash
	err error
}

func (r *backupReader) field() []byte {
	size, err := binary.ReadUvarint(r.in)
	if r.err != nil || err != nil || size > maxValue {
		r.err = errBadBackup
		return nil
	}
	field := make([]byte, size)
	if _, err := io.ReadFull(r.in, field); err != nil {
		r.err = errBadBackup
	}
	r.sum.Write(field)
	return field
}

// Restore makes a store in dir, which is empty or missing, from a backup. If it
// fails, dir is left empty.
func Restore(ctx context.Context, dir string, backup io.Reader) (err error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return model.Conflict.Errorf("%s is not empty; restore into an empty directory, named with --data", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r := &backupReader{in: bufio.NewReaderSize(backup, 1<<20), sum: sha256.New()}
	magic := make([]byte, len(backupMagic))
	if _, err := io.ReadFull(r.in, magic); err != nil || string(magic) != backupMagic {
		return model.Invalid.Errorf("that file is not an inseam backup")
	}
	format, err := strconv.Atoi(string(r.field()))
	if err != nil || format < 1 {
		return errBadBackup
	}
	if err := checkFormat("the backup", format); err != nil {
		return err
	}
	secret := r.field()
	lock, err := lockDir(dir)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, lock.Unlock()); err != nil {
			for _, name := range []string{badgerDir, secretFile, lockFile} {
				_ = os.RemoveAll(filepath.Join(dir, name)) // The first error tells more.
			}
		}
	}()
	if err := r.loadInto(ctx, dir); err != nil {
		return err
	}
	if err := writeDurably(filepath.Join(dir, secretFile), secret); err != nil {
		return err
	}
	return writeFormat(dir, format)
}

func (r *backupReader) loadInto(ctx context.Context, dir string) (err error) {
	disk := newStore(dir, Options{})
	if err := disk.Room(); err != nil {
		return err
	}
	db, err := openBadger(filepath.Join(dir, badgerDir), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	disk.db = db
	batch := db.NewWriteBatch()
	defer batch.Cancel()
	unchecked := 0
	for k := r.field(); len(k) > 0; k = r.field() {
		value := r.field()
		if bytes.Equal(k, epochKey()) {
			value = binary.BigEndian.AppendUint64(nil, newEpoch())
		}
		if err := errors.Join(r.err, ctx.Err()); err != nil {
			return err
		}
		if err := batch.Set(k, value); err != nil {
			return fmt.Errorf("%w: %w", errBadBackup, err)
		}
		if unchecked += len(k) + len(value); unchecked > maxValue {
			if unchecked, err = 0, disk.Room(); err != nil {
				return err
			}
		}
	}
	if want := r.sum.Sum(nil); !bytes.Equal(want, r.field()) || r.err != nil {
		return errBadBackup
	}
	return batch.Flush()
}
