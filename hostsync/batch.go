package hostsync

import (
	"sync"
	"time"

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

// batch gathers a sync's records, so that they share a write to disk.
type batch struct {
	mu      sync.Mutex
	waiting []submission
	size    int
	timer   *time.Timer
	// last, if not nil, is closed when the latest flush has ended.
	last chan struct{}
}

type submission struct {
	draft *draft
	apply func(*storage.Tx) error
	done  func(error)
}

// submit has apply run in a commit soon, and then releases the draft and calls
// done, if there is one. The error is of any batch that it had to commit itself.
func (w *worker) submit(d *draft, apply func(*storage.Tx) error, done func(error)) error {
	b := &w.batch
	b.mu.Lock()
	b.waiting = append(b.waiting, submission{d, apply, done})
	b.size += recordBytes + d.size()
	full := b.size >= batchBytes
	if b.timer == nil {
		b.timer = time.AfterFunc(batchDelay, func() {
			if w.enter() {
				defer w.users.Done()
				_ = w.flush() // A job is told, and a move that fails is found again.
			}
		})
	}
	b.mu.Unlock()
	if full {
		return w.flush()
	}
	return nil
}

// flush commits what waits, and returns when all submitted before it is durable.
func (w *worker) flush() error {
	b := &w.batch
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
	err := storage.CommitEach(w.ctx, w.store, storage.Bulk, waiting, func(tx *storage.Tx, s submission) error { return s.apply(tx) })
	for _, s := range waiting {
		s.draft.release()
		if s.done != nil {
			s.done(err)
		}
	}
	return err
}

// flushed returns a channel, or nil, that is closed when the flushes so far have ended.
func (b *batch) flushed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.last
}
