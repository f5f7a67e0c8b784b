package storage

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"golang.org/x/sync/semaphore"
)

// snapshot is the state after one commit, which all views until the next share.
// Badger makes each new transaction wait for any commit that is on its way to the
// disk, so only the holder of writing opens them.
type snapshot struct {
	txn   *badger.Txn
	users atomic.Int64
	// era has a unit taken by each open snapshot since the same outlastViews.
	era *semaphore.Weighted
}

func newEra() *semaphore.Weighted { return semaphore.NewWeighted(math.MaxInt64) }

func (s *snapshot) leave() {
	if s.users.Add(-1) == 0 {
		s.txn.Discard()
		s.era.Release(1)
	}
}

// advance shows later views all that has been written.
func (s *Store) advance() {
	next := &snapshot{txn: s.db.NewTransaction(false), era: s.era}
	next.users.Store(1)
	next.era.TryAcquire(1) // Nobody waits for the present era, so it has room.
	s.mu.Lock()
	last := s.latest
	s.latest = next
	s.mu.Unlock()
	if last != nil {
		last.leave()
	}
}

// outlastViews returns once every view is later than the commits so far. What a view
// can see, a compaction would carry into a table that the next may never touch.
func (s *Store) outlastViews(ctx context.Context) error {
	var past *semaphore.Weighted
	err := s.Commit(ctx, Control, func(tx *Tx) error {
		tx.delete(newKey(keyFlush)) // Badger keeps even what a view's last commit deleted.
		past, s.era = s.era, newEra()
		return nil
	})
	if err != nil {
		return err
	}
	return past.Acquire(ctx, math.MaxInt64)
}
