package storage

import (
	"context"
	"fmt"
	"time"

	"inseam/storage/model"

	"github.com/dgraph-io/badger/v4"
)

// Priority says who waits for a commit, and how much of the disk it may take.
type Priority uint8

const (
	// Bulk is a sync's work, which yields to the others.
	Bulk Priority = iota
	// Interactive is a write of a document, for which someone waits.
	Interactive
	// Control is a small change, such as a revocation, or one that frees space.
	// It is still taken when the disk is too full for documents.
	Control
)

// batchSize is where CommitEach ends a transaction. It leaves room for one more
// item of stageSize and its record.
const batchSize = 1 << 20

var errClosed = model.Unavailable.Errorf("the store is closing")

type commit struct {
	apply    func(*Tx) error
	priority Priority
	done     chan error
}

// Commit runs apply, once and alone, and returns when its changes are durable.
// If apply fails, nothing changes. It should be quick, as all writers wait for
// it, and may write about 2 MB. Once apply has started, ctx has no effect.
func (s *Store) Commit(ctx context.Context, priority Priority, apply func(*Tx) error) error {
	c := commit{apply: apply, priority: priority, done: make(chan error, 1)}
	queue := s.urgent
	if priority == Bulk {
		queue = s.bulk
	}
	select {
	case queue <- c:
		return <-c.done
	case <-ctx.Done():
		return ctx.Err()
	case <-s.closing:
		return errClosed
	}
}

// CommitEach applies each item, in order, in as few transactions as hold them.
func CommitEach[T any](ctx context.Context, s *Store, priority Priority, items []T, apply func(*Tx, T) error) error {
	for len(items) > 0 {
		err := s.Commit(ctx, priority, func(tx *Tx) error {
			for len(items) > 0 && tx.size < batchSize && len(tx.pending) < batchEntries {
				if err := apply(tx, items[0]); err != nil {
					return err
				}
				items = items[1:]
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// runCommitter serves every commit. Urgent ones go first, but a waiting bulk
// commit gets a turn between two groups of them, so that neither starves.
func (s *Store) runCommitter() {
	idle := time.NewTimer(restAfter)
	defer idle.Stop()
	for {
		select {
		case <-idle.C:
			if s.rest() {
				continue
			}
		case c := <-s.urgent:
			s.commitGroup(c, s.urgent)
		case c := <-s.bulk:
			s.commitGroup(c, s.bulk)
			select {
			case c := <-s.urgent:
				s.commitGroup(c, s.urgent)
			default:
			}
		case <-s.closing:
			return
		}
		idle.Reset(restAfter)
	}
}

// group is the commits that share one write to disk.
type group struct {
	txn           *badger.Txn
	directory     *Directory
	txs           []*Tx
	waiting       []chan error
	size, entries int64
}

// commitGroup commits first along with whatever else waits in its queue.
func (s *Store) commitGroup(first commit, queue chan commit) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.wake()
	g := s.newGroup()
	for c, more := first, true; more; {
		tx, err := s.prepare(g, c)
		if err == nil && !s.fits(g, tx) {
			if err = s.flush(g); err == nil {
				g = s.newGroup()
			} else {
				c.done <- err
				return
			}
		}
		if err == nil {
			err = g.add(tx, c.done)
		}
		if err != nil {
			c.done <- err
		}
		if more = g.size < batchSize; more {
			select {
			case c = <-queue:
			default:
				more = false
			}
		}
	}
	_ = s.flush(g) // Each waiter is told.
}

func (s *Store) newGroup() *group {
	return &group{txn: s.db.NewTransaction(true), directory: s.Directory()}
}

func (s *Store) fits(g *group, tx *Tx) bool {
	return g.size+tx.size < s.db.MaxBatchSize()-1024 && g.entries+int64(len(tx.pending)) < s.db.MaxBatchCount()-2
}

// prepare runs a commit's function, whose writes stay apart until it succeeds.
func (s *Store) prepare(g *group, c commit) (tx *Tx, err error) {
	if err := s.checkRoom(c.priority); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("commit: %v", cause)
		}
	}()
	tx = &Tx{
		View: &View{store: s, txn: g.txn, pending: map[string][]byte{}},
		now:  s.now().UTC(), directory: g.directory, counts: map[model.Space]Counts{}, heads: map[model.NetworkID]uint64{},
	}
	tx.fail(c.apply(tx))
	for space, n := range tx.counts {
		if n == (Counts{}) {
			tx.delete(countsKey(space))
		} else {
			tx.set(countsKey(space), encode(&n))
		}
	}
	if !s.fits(&group{}, tx) {
		tx.fail(model.TooLarge.Errorf("the change is too large for one transaction"))
	}
	return tx, tx.err
}

func (g *group) add(tx *Tx, done chan error) (err error) {
	for k, value := range tx.pending {
		if value == nil {
			err = g.txn.Delete([]byte(k))
		} else {
			err = g.txn.Set([]byte(k), value)
		}
		if err != nil {
			// Half of a change must not commit, so the whole group fails.
			g.txn.Discard()
			return fmt.Errorf("write to the store: %w", err)
		}
	}
	g.txs, g.waiting, g.directory = append(g.txs, tx), append(g.waiting, done), tx.directory
	g.size += tx.size
	g.entries += int64(len(tx.pending))
	return nil
}

func (s *Store) flush(g *group) error {
	err := g.txn.Commit()
	if err != nil {
		err = fmt.Errorf("write to the store: %w", err)
	} else {
		s.publish(g)
	}
	for _, done := range g.waiting {
		done <- err
	}
	return err
}

// publish brings what is kept in memory up to a group that is now durable.
func (s *Store) publish(g *group) {
	s.advance()
	if old := s.Directory(); old != g.directory {
		s.directory.Store(g.directory)
		close(old.stale)
	}
	s.mu.Lock()
	for _, tx := range g.txs {
		for space, n := range tx.counts {
			s.counts[space] = n
		}
		for network, seq := range tx.heads {
			f := s.feed(network)
			close(f.moved)
			f.head, f.moved = seq, make(chan struct{})
		}
	}
	s.mu.Unlock()
	for _, tx := range g.txs {
		s.noteGarbage(tx.garbage)
		for _, f := range tx.onCommit {
			f()
		}
	}
}
