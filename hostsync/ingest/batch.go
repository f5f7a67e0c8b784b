package ingest

import (
	"sync"
	"time"

	"inseam/hostsync/live"
	"inseam/storage"
)

const (
	// Records are committed together until they come to batchBytes, or the first
	// has waited for batchDelay.
	batchBytes = 900 << 10
	batchDelay = 50 * time.Millisecond
	// recordBytes is about what a record and its keys take.
	recordBytes = 600
)

// Batch gathers a sync's records, so that they share a write to disk.
type Batch struct {
	host *live.Host

	mu      sync.Mutex
	waiting []submission
	size    int
	timer   *time.Timer
	// last, if not nil, is closed when the latest flush has ended.
	last chan struct{}
}

type submission struct {
	draft *Draft
	apply func(*storage.Tx) error
	done  func(error)
}

// Submit has apply run in a commit soon, and then releases the draft and calls
// done. The error is of any batch that it had to commit itself.
func (b *Batch) Submit(d *Draft, apply func(*storage.Tx) error, done func(error)) error {
	b.mu.Lock()
	b.waiting = append(b.waiting, submission{d, apply, done})
	b.size += recordBytes + d.size()
	full := b.size >= batchBytes
	if b.timer == nil {
		b.timer = time.AfterFunc(batchDelay, func() {
			b.host.Go(func() { _ = b.Flush() }) // A job is told, and a move that fails is found again.
		})
	}
	b.mu.Unlock()
	if full {
		return b.Flush()
	}
	return nil
}

// Flush commits what waits, and returns when all submitted before it is durable.
func (b *Batch) Flush() error {
	b.mu.Lock()
	waiting := b.waiting
	if b.timer != nil {
		b.timer.Stop()
	}
	before, ended := b.last, make(chan struct{})
	b.waiting, b.size, b.timer, b.last = nil, 0, nil, ended
	b.mu.Unlock()

	defer close(ended)
	if before != nil {
		<-before
	}
	err := storage.CommitEach(b.host.Ctx, b.host.Store, storage.Bulk, waiting, func(tx *storage.Tx, s submission) error { return s.apply(tx) })
	for _, s := range waiting {
		s.draft.Release()
		s.done(err)
	}
	return err
}

// flushed returns a channel, or nil, that is closed when the flushes so far have ended.
func (b *Batch) flushed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.last
}
