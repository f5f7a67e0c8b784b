package storage

import (
	"context"
	"time"

	"inseam/storage/kv"
	"inseam/storage/model"
)

// Priority says who waits for a commit, and how much of the disk it may take.
type Priority = kv.Priority

const (
	// Bulk is a sync's work, which yields to the others.
	Bulk = kv.Bulk
	// Interactive is a write of a document, for which someone waits.
	Interactive = kv.Interactive
	// Control is a small change, such as a revocation, or one that frees space.
	// It is still taken when the disk is too full for documents.
	Control = kv.Control
)

// Tx is one atomic change. Look-ups see its own writes; visits of many rows do
// not. It is valid only inside the function given to Commit, and is not closed.
type Tx struct {
	*View
	kv        *kv.Tx
	store     *Store
	now       time.Time
	directory *model.Directory
	counts    map[model.Space]Counts
	heads     map[model.NetworkID]uint64
	// garbage is about how many bytes the writes let go of.
	garbage int64
}

// Commit runs apply, once and alone, and returns when its changes are durable.
// If apply fails, nothing changes. It should be quick, as all writers wait for
// it, and may write about 2 MB. Once apply has started, ctx has no effect.
func (s *Store) Commit(ctx context.Context, priority Priority, apply func(*Tx) error) error {
	return s.db.Commit(ctx, priority, func(inner *kv.Tx) error {
		tx := &Tx{
			View: &View{inner.View, s.now}, kv: inner, store: s, now: s.now().UTC(), directory: s.Directory(),
			counts: map[model.Space]Counts{}, heads: map[model.NetworkID]uint64{},
		}
		inner.OnCommit(func() { s.publish(tx) })
		err := apply(tx)
		putCounts(tx)
		if tx.directory != s.Directory() {
			inner.EndGroup() // The next transaction starts from this directory.
		}
		return err
	})
}

// CommitEach applies each item, in order, in as few transactions as hold them.
func CommitEach[T any](ctx context.Context, s *Store, priority Priority, items []T, apply func(*Tx, T) error) error {
	return kv.CommitEach(ctx, s, priority, items, apply)
}

// publish brings what is kept in memory up to a transaction that is now durable.
func (s *Store) publish(tx *Tx) {
	if old := s.directory.Swap(tx.directory); old != tx.directory {
		old.MarkStale()
	}
	s.mu.Lock()
	for space, n := range tx.counts {
		s.counts[space] = n
	}
	for network, seq := range tx.heads {
		f := s.feed(network)
		close(f.moved)
		f.head, f.moved = seq, make(chan struct{})
	}
	s.mu.Unlock()
	s.sweeper.noteGarbage(tx.garbage)
}

// Now is the time of the transaction.
func (tx *Tx) Now() time.Time { return tx.now }

func idKey() kv.Key { return kv.CounterKey("id") }

// NewID returns an id that was never used before.
func (tx *Tx) NewID() uint64 { return tx.kv.Increment(idKey()) }

// Full reports whether further items should go into another transaction.
func (tx *Tx) Full() bool { return tx.kv.Full() }

// OnCommit runs f once the transaction is durable, before Commit returns. Such
// functions run in commit order, on the committer. They must not commit, or wait
// for a lock whose holder may.
func (tx *Tx) OnCommit(f func()) { tx.kv.OnCommit(f) }
