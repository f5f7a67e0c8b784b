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

	"inseam/storage/model"

	"github.com/dgraph-io/badger/v4"
	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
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
	dir       string
	db        *badger.DB
	lock      *flock.Flock
	log       *slog.Logger
	now       func() time.Time
	freeSpace func(string) (uint64, error)
	secrets   secrets
	epoch     uint64

	urgent, bulk chan commit
	// writing is held for each write to Badger, and guards resting and era.
	writing sync.Mutex
	resting *badger.StreamWriter
	era     *semaphore.Weighted

	directory atomic.Pointer[Directory]
	mu        sync.RWMutex // guards latest, counts and feeds
	latest    *snapshot
	counts    map[model.Space]Counts
	feeds     map[model.NetworkID]*feed

	claims  claims
	audit   auditQueue
	sweeper sweeper

	stopAudit context.CancelFunc
	closing   chan struct{}
	running   sync.WaitGroup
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
		return nil, model.NotFound.Errorf("there is no store in %s; make one with `inseam serve FOLDER`, or name another with --data", dir)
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

func newStore(dir string, o Options) *Store {
	s := &Store{
		dir: dir, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), now: o.Now, freeSpace: o.FreeSpace,
		urgent: make(chan commit), bulk: make(chan commit), closing: make(chan struct{}),
		feeds: map[model.NetworkID]*feed{}, stopAudit: func() {}, era: newEra(),
	}
	s.claims.held = map[model.BlobKey]int{}
	s.audit.waiting, s.sweeper.asked = make(chan struct{}, 1), make(chan struct{}, 1)
	if s.now == nil {
		s.now = time.Now
	}
	if s.freeSpace == nil {
		s.freeSpace = freeSpace
	}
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
	if err := s.needRoom(openFloor); err != nil {
		return err
	}
	if s.secrets, err = loadSecrets(s.dir, format == 0); err != nil {
		return err
	}
	if s.db, err = openBadger(filepath.Join(s.dir, badgerDir), s.log); err != nil {
		return fmt.Errorf("the store in %s cannot be opened; if its files are damaged, `inseam restore` a backup into an empty directory: %.300w", s.dir, err)
	}
	s.advance()
	if err := s.load(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.stopAudit = cancel
	s.running.Go(s.runCommitter)
	s.running.Go(func() { s.runAudit(ctx) })
	if format == 0 {
		return s.create(ctx)
	}
	if s.epoch == 0 {
		return fmt.Errorf("the store in %s has lost its contents; `inseam restore` a backup into an empty directory", s.dir)
	}
	return s.migrate(ctx, format)
}

func loadSecrets(dir string, create bool) (secrets, error) {
	name := filepath.Join(dir, secretFile)
	root, err := os.ReadFile(name)
	if create && errors.Is(err, fs.ErrNotExist) {
		root = make([]byte, secretSize)
		_, _ = rand.Read(root) // It never fails.
		err = writeDurably(name, root)
	}
	if err != nil {
		return secrets{}, fmt.Errorf("read the store's secret: %w", err)
	}
	return newSecrets(root)
}

// load reads what is also kept in memory.
func (s *Store) load() error {
	v := s.View()
	defer v.Close()
	directory, err := loadDirectory(v)
	if err != nil {
		return err
	}
	s.directory.Store(directory)
	for id := range directory.networks {
		if s.feed(id).head, err = v.Head(id); err != nil {
			return err
		}
	}
	if s.counts, err = loadCounts(v); err != nil {
		return err
	}
	s.epoch, err = v.number(epochKey())
	return err
}

func (s *Store) create(ctx context.Context) error {
	err := s.Commit(ctx, Control, func(tx *Tx) error {
		if s.epoch != 0 {
			return nil
		}
		s.epoch = newEpoch()
		tx.setNumber(epochKey(), s.epoch)
		tx.setNumber(sweptKey(), uint64(tx.now.Unix()))
		_, err := tx.AddNetwork(model.HomeNetwork)
		return err
	})
	if err != nil {
		return err
	}
	return writeFormat(s.dir, Format())
}

func epochKey() key    { return numberKey("epoch") }
func newEpoch() uint64 { return mathrand.Uint64() | 1 }

// Epoch identifies this store's history. A restore renews it, so checkpoints and
// cursors that carry another do not apply.
func (s *Store) Epoch() uint64 { return s.epoch }

// Dir is the data directory, as an absolute path.
func (s *Store) Dir() string { return s.dir }

// Close closes the store. Every View is closed and Maintain has returned by then.
func (s *Store) Close() error {
	s.stopAudit()
	s.flushAudit(context.Background())
	close(s.closing)
	s.running.Wait()
	s.wake()
	var err error
	// Closing writes the memtable out. Without room for that, its log stays, and
	// is replayed at the next start.
	if s.db != nil && s.needRoom(memTableSize+openFloor) == nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.lock.Unlock())
}
