// Package kv is the ordered key-value store below the catalog, and the only
// importer of Badger. Reading is done through a View, which never waits for the
// disk. Every change goes through one committer, which gives waiting writers one
// flush to share. Each value carries a checksum, so damage is model.ErrDamaged and
// never a wrong value.
package kv

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

const (
	// MaxValue keeps every value out of Badger's value log, from which deleted
	// ones are not reliably freed.
	MaxValue = 1 << 20
	maxKey   = 16 << 10
	// A transaction may take 15% of a memtable.
	memTableSize = 16 << 20
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	dir    string
	badger *badger.DB
	disk   Disk
	// damaged says that Check has found damage.
	damaged atomic.Bool

	urgent, bulk chan commit
	closing      chan struct{}
	committer    sync.WaitGroup
	// writing is held for each write to Badger, and guards flusher.
	writing   sync.Mutex
	flusher   flusher
	snapshots snapshots
}

// Open opens or makes the database in dir, whose lock the caller holds.
func Open(dir string, disk Disk, log *slog.Logger) (*DB, error) {
	if err := errors.Join(checkOpenable(dir), removeEmptyLogs(dir)); err != nil {
		return nil, err
	}
	opened, err := openBadger(badger.Open, dir, log)
	if err != nil {
		return nil, err
	}
	db := &DB{dir: dir, badger: opened, disk: disk, urgent: make(chan commit), bulk: make(chan commit), closing: make(chan struct{})}
	db.snapshots.advance(opened)
	db.committer.Go(db.runCommitter)
	return db, nil
}

func openBadger(open func(badger.Options) (*badger.DB, error), dir string, log *slog.Logger) (_ *badger.DB, err error) {
	defer catchDamage(&err)
	defaults := badger.DefaultOptions(dir)
	// Tables that double with each level would make a compaction's memory grow with the store.
	defaults.TableSizeMultiplier = 1
	return open(defaults.
		WithLogger(badgerLog{log}).
		WithSyncWrites(true).
		WithDetectConflicts(false). // There is one committer.
		WithMetricsEnabled(false).
		WithCompression(options.None). // Blobs come compressed, so tables need no cache.
		WithBlockCacheSize(0).
		WithValueThreshold(MaxValue).
		WithValueLogFileSize(2 * MaxValue).
		WithMemTableSize(memTableSize).
		WithNumMemtables(2).
		// A compaction builds up to 13 tables at once, each in a buffer of twice this size.
		WithBaseTableSize(4 << 20).
		WithBlockSize(32 << 10).
		WithBaseLevelSize(128 << 20).
		// Blobs' keys are hashes, so each compaction rewrites the whole base level.
		WithNumLevelZeroTables(8).
		// The fewest that Badger allows. Each wakes twenty times a second.
		WithNumCompactors(2))
}

// Close closes the database, whose views are all closed.
func (db *DB) Close() error {
	close(db.closing)
	db.committer.Wait()
	// Closing writes the memtable out. Without room for that, its log stays, and
	// is replayed at the next start.
	if db.disk.Need(memTableSize+OpenFloor) != nil {
		return nil
	}
	return errors.Join(db.badger.Close(), flushClosed(db.dir))
}

// Fill writes entries into a new database in dir, faster than commits would.
func Fill(ctx context.Context, dir string, disk Disk, entries iter.Seq2[Key, []byte]) (err error) {
	if err := disk.Need(DocumentFloor); err != nil {
		return err
	}
	db, err := Open(dir, disk, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	batch := db.badger.NewWriteBatch()
	defer batch.Cancel()
	unchecked := 0
	for k, value := range entries {
		if unchecked += len(k) + len(value); unchecked > MaxValue {
			unchecked, err = 0, db.Admit(Bulk)
		}
		if err := errors.Join(err, ctx.Err(), batch.SetEntry(newEntry(k, value))); err != nil {
			return err
		}
	}
	return batch.Flush()
}

// LastCommit is a number that grows with each commit that writes something.
func (db *DB) LastCommit() uint64 { return db.badger.MaxVersion() }

// Compact rewrites the tables, so that what was deleted leaves the disk. It waits
// for the views that are open. live is about how many bytes stay.
func (db *DB) Compact(ctx context.Context, live uint64) error {
	if err := db.awaitViews(ctx); err != nil {
		return err
	}
	if err := db.disk.Need(controlFloor + min(db.compactionSize(), live)); err != nil {
		return err
	}
	if err := db.flushMemTables(); err != nil {
		return err
	}
	return db.badger.Flatten(1)
}

// flushMemTables drops a prefix, which Badger documents as flushing every memtable.
func (db *DB) flushMemTables() error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if err := db.badger.Update(func(txn *badger.Txn) error { return txn.Set(NewKey(marker), nil) }); err != nil {
		return err
	}
	// Nothing is compacted away that the last snapshot can see.
	db.snapshots.advance(db.badger)
	return errors.Join(db.badger.DropPrefix(NewKey(marker)), db.flusher.flush(db))
}

// badgerLog passes on Badger's errors, and keeps its chatter for debugging.
type badgerLog struct{ log *slog.Logger }

func (l badgerLog) Errorf(format string, args ...any) {
	l.log.Error("store: " + strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (l badgerLog) Warningf(format string, args ...any) {
	l.log.Debug("store: " + strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (badgerLog) Infof(string, ...any)  {}
func (badgerLog) Debugf(string, ...any) {}
