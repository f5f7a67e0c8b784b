package kv

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sync/semaphore"
)

// snapshot is the state after one commit, which all views share until the next.
// Badger makes each new transaction wait for any commit that is on its way to the
// disk, so only the holder of DB.writing opens them.
type snapshot struct {
	txn     *badger.Txn
	users   atomic.Int64
	counted *semaphore.Weighted
}

func (s *snapshot) leave() {
	if s.users.Add(-1) == 0 {
		s.txn.Discard()
		s.counted.Release(1)
	}
}

type snapshots struct {
	mu     sync.RWMutex
	latest *snapshot
	// open counts the open snapshots, as a WaitGroup would, but a wait for it can be
	// cancelled. DB.writing guards it.
	open *semaphore.Weighted
}

func (s *snapshots) join() *snapshot {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.latest.users.Add(1)
	return s.latest
}

// advance shows later views all that has been written.
func (s *snapshots) advance(db *badger.DB) {
	if s.open == nil {
		s.open = semaphore.NewWeighted(math.MaxInt64)
	}
	next := &snapshot{txn: db.NewTransaction(false), counted: s.open}
	next.users.Store(1)
	s.open.TryAcquire(1) // Nobody waits for it yet, so this succeeds.
	s.mu.Lock()
	last := s.latest
	s.latest = next
	s.mu.Unlock()
	if last != nil {
		last.leave()
	}
}

// awaitViews returns once the views that are open now have closed. What a view can
// see, a compaction would carry into a table that the next one may never touch.
func (db *DB) awaitViews(ctx context.Context) error {
	var earlier *semaphore.Weighted
	err := db.Commit(ctx, Control, func(tx *Tx) error {
		tx.Delete(NewKey(marker)) // Badger keeps even what a view's last commit deleted.
		earlier, db.snapshots.open = db.snapshots.open, nil
		return nil
	})
	if err != nil {
		return err
	}
	return earlier.Acquire(ctx, math.MaxInt64)
}
