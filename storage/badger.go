package storage

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

const (
	// maxValue keeps every value out of Badger's value log, from which deleted
	// ones are not reliably freed.
	maxValue = 1 << 20
	maxKey   = 16 << 10
	// A transaction may take 15% of a memtable.
	memTableSize = 16 << 20
	// batchEntries is where CommitEach ends a transaction of small writes.
	batchEntries = 8000
)

// openBadger opens the database in dir, whose lock the caller holds.
func openBadger(dir string, log *slog.Logger) (db *badger.DB, err error) {
	defer func() {
		// Badger panics on some damaged files.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	settings := badger.DefaultOptions(dir).
		WithLogger(badgerLog{log}).
		WithSyncWrites(true).
		WithDetectConflicts(false). // There is one committer.
		WithMetricsEnabled(false).
		WithCompression(options.None). // Blobs come compressed, so tables need no cache.
		WithBlockCacheSize(0).
		WithValueThreshold(maxValue).
		WithValueLogFileSize(2 * maxValue).
		WithMemTableSize(memTableSize).
		WithNumMemtables(2).
		// A compaction builds up to 13 tables at once, each in a buffer of twice this size.
		WithBaseTableSize(4 << 20).
		WithBlockSize(32 << 10).
		WithBaseLevelSize(128 << 20).
		// Blobs' keys are hashes, so each compaction rewrites the whole base level.
		WithNumLevelZeroTables(8).
		WithNumCompactors(2)
	if err := checkTables(settings); err != nil {
		return nil, err
	}
	if err := removeEmptyLogs(dir); err != nil {
		return nil, err
	}
	return badger.Open(settings)
}

// compact makes Badger rewrite its tables, so that what was deleted leaves the
// disk.
func (s *Store) compact(ctx context.Context) error {
	if err := s.outlastViews(ctx); err != nil {
		return err
	}
	if err := s.needRoom(controlFloor + min(s.compactionSize(), uint64(s.sweeper.live.Load()))); err != nil {
		return err
	}
	if err := s.flushMemTables(); err != nil {
		return err
	}
	return s.db.Flatten(1)
}

// flushMemTables uses the one call that makes Badger flush: dropping a prefix.
func (s *Store) flushMemTables() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.wake()
	marker := newKey(keyFlush)
	if err := s.db.Update(func(txn *badger.Txn) error { return txn.Set(marker, nil) }); err != nil {
		return err
	}
	// Nothing is compacted away that the last snapshot can see.
	s.advance()
	return s.db.DropPrefix(marker)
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
