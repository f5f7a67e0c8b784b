package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"inseam/storage/backup"
	"inseam/storage/durable"
	"inseam/storage/kv"
	"inseam/storage/model"
)

// Backup writes the store as of one moment, while commits go on. The result holds
// the store's secret, and so must be kept private. A damaged store is refused, since
// its backup would look whole.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	s.audit.Flush()
	if err := s.db.Check(ctx); err != nil {
		return err
	}
	v := s.db.View()
	defer v.Close()
	return backup.Write(ctx, w, backup.Header{Format: Format(), Secret: s.secrets.root}, v)
}

// Restore makes a store in dir, which is empty or missing, from a backup. If it
// fails, dir is left empty.
func Restore(ctx context.Context, dir string, from io.Reader) error {
	r, err := backup.NewReader(from)
	if err != nil {
		return err
	}
	if err := checkFormat("the backup", r.Format); err != nil {
		return err
	}
	return makeStore(dir, r.Header, func(db string, disk kv.Disk) error {
		err := kv.Fill(ctx, db, disk, func(yield func(kv.Key, []byte) bool) {
			for k, value := range r.Entries {
				if bytes.Equal(k, epochKey()) {
					value = kv.Key{}.Number(newEpoch())
				}
				if !yield(k, value) {
					return
				}
			}
		})
		return errors.Join(r.Err(), err)
	})
}

// makeStore makes a store in an empty directory, with the database that fill writes.
func makeStore(dir string, h backup.Header, fill func(db string, disk kv.Disk) error) (err error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return model.Conflict.Errorf("%s is not empty; name an empty directory, or a new one", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, lock.Unlock())
		if err != nil {
			removeStore(dir)
		}
	}()
	if err := fill(filepath.Join(dir, badgerDir), func() (uint64, error) { return kv.FreeSpace(dir) }); err != nil {
		return err
	}
	if err := durable.WriteFile(filepath.Join(dir, secretFile), h.Secret); err != nil {
		return err
	}
	return writeFormat(dir, h.Format)
}

// removeStore clears away a store that could not be made. Why not tells more than
// any error here would.
func removeStore(dir string) {
	for _, name := range []string{formatFile, badgerDir, secretFile, lockFile} {
		_ = os.RemoveAll(filepath.Join(dir, name))
	}
}
