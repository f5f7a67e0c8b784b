package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"inseam/storage/audit"
	"inseam/storage/blobstore"
	"inseam/storage/durable"
	"inseam/storage/kv"
	"inseam/storage/model"

	"github.com/gofrs/flock"
)

// ErrLocked says that another process has the store open.
var ErrLocked = model.Unavailable.Errorf("another inseam has the store open")

// Options are for Open. The zero value opens a store that exists.
type Options struct {
	// Create makes a store where there is none.
	Create bool
	Log    *slog.Logger
	// Now and FreeSpace stand in for the clock and the disk.
	Now       func() time.Time
	FreeSpace func(dir string) (uint64, error)
}

// Store is one data directory's lasting state. It is safe for concurrent use.
type Store struct {
	dir     string
	lock    *flock.Flock
	log     *slog.Logger
	now     func() time.Time
	disk    kv.Disk
	secrets secrets
	epoch   uint64

	db      *kv.DB
	blobs   *blobstore.Store
	audit   *audit.Log
	sweeper sweeper

	// These are also kept in memory.
	directory atomic.Pointer[model.Directory]
	mu        sync.RWMutex // guards counts and feeds
	counts    map[model.Space]Counts
	feeds     map[model.NetworkID]*feed
}

// Open opens the store in dir, and upgrades it if it is of an earlier format. It
// fails with NotFound where there is none, and with ErrLocked.
func Open(dir string, o Options) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	format, err := readFormat(dir)
	if err != nil {
		return nil, err
	}
	if format == 0 && !o.Create {
		return nil, noStore(dir)
	}
	s := newStore(dir, o)
	if s.lock, err = lockDir(dir); err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func noStore(dir string) error {
	return model.NotFound.Errorf("there is no store in %s; make one with `inseam serve FOLDER`, or name another with --data", dir)
}

func newStore(dir string, o Options) *Store {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.FreeSpace == nil {
		o.FreeSpace = kv.FreeSpace
	}
	s := &Store{
		dir: dir, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), now: o.Now,
		disk: func() (uint64, error) { return o.FreeSpace(dir) }, feeds: map[model.NetworkID]*feed{},
	}
	s.sweeper.store, s.sweeper.asked = s, make(chan struct{}, 1)
	return s
}

func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	if !locked {
		return nil, ErrLocked
	}
	return lock, nil
}

func (s *Store) start() error {
	// Read again under the lock: another process may have made the store.
	format, err := readFormat(s.dir)
	if err != nil {
		return err
	}
	if err := s.disk.Need(kv.OpenFloor); err != nil {
		return err
	}
	if s.secrets, err = loadSecrets(s.dir, format == 0); err != nil {
		return err
	}
	if err := s.openDB(); err != nil {
		return fmt.Errorf("the store in %s cannot be opened: %w", s.dir, err)
	}
	if format == 0 {
		return create(s)
	}
	if s.epoch == 0 {
		return fmt.Errorf("the store in %s has lost its contents: %w", s.dir, model.ErrDamaged)
	}
	return migrate(s, format)
}

func loadSecrets(dir string, create bool) (secrets, error) {
	name := filepath.Join(dir, secretFile)
	root, err := os.ReadFile(name)
	if create && errors.Is(err, fs.ErrNotExist) {
		root = make([]byte, secretSize)
		_, _ = rand.Read(root) // It never fails.
		err = durable.WriteFile(name, root)
	}
	if err != nil {
		return secrets{}, fmt.Errorf("read the store's secret: %w", err)
	}
	return newSecrets(root)
}

// openDB opens the database, and reads what is also kept in memory.
func (s *Store) openDB() (err error) {
	if s.db, err = kv.Open(filepath.Join(s.dir, badgerDir), s.disk, s.log); err != nil {
		return err
	}
	s.blobs = blobstore.New(s.db)
	if s.audit, err = audit.Open(s.db, filepath.Join(s.dir, "audit"), s.now, s.log); err != nil {
		return err
	}
	v := s.View()
	defer v.Close()
	directory, err := loadDirectory(v)
	if err != nil {
		return err
	}
	s.directory.Store(directory)
	for _, n := range directory.Networks() {
		if s.feed(n.ID).head, err = v.Head(n.ID); err != nil {
			return err
		}
	}
	if s.counts, err = loadCounts(v); err != nil {
		return err
	}
	s.epoch, err = v.kv.Number(epochKey())
	return err
}

func create(s *Store) error {
	err := s.Commit(context.Background(), Control, func(tx *Tx) error {
		if s.epoch != 0 {
			return nil
		}
		s.epoch = newEpoch()
		tx.kv.SetNumber(epochKey(), s.epoch)
		tx.kv.SetNumber(sweptKey(), uint64(tx.now.Unix()))
		_, err := tx.AddNetwork(model.HomeNetwork)
		return err
	})
	if err != nil {
		return err
	}
	return writeFormat(s.dir, Format())
}

func epochKey() kv.Key { return kv.CounterKey("epoch") }
func newEpoch() uint64 { return mathrand.Uint64() | 1 }

// Epoch identifies this store's history. A restore renews it, so checkpoints and
// cursors that carry another do not apply.
func (s *Store) Epoch() uint64 { return s.epoch }

// Dir is the data directory, as an absolute path.
func (s *Store) Dir() string { return s.dir }

// Now is the store's clock, which every package that stores times shares.
func (s *Store) Now() time.Time { return s.now() }

// Room says why documents cannot be stored now: model.ErrDiskFull, or damage.
func (s *Store) Room() error { return s.db.Admit(Interactive) }

// FreeSpace returns how many bytes the store's disk has left.
func (s *Store) FreeSpace() (uint64, error) { return s.disk() }

// Close closes the store. Every View is closed and Maintain has returned by then.
func (s *Store) Close() (err error) {
	if s.audit != nil {
		s.audit.Flush()
	}
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.lock.Unlock())
}
