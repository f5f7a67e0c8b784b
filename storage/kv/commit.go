package kv

import (
	"context"
	"fmt"
	"time"

	"github.com/dgraph-io/badger/v4"

	"inseam/storage/model"
)

// Priority says who waits for a commit, and how much of the disk it may take.
type Priority uint8

// The priorities, which package storage explains.
const (
	Bulk Priority = iota
	Interactive
	Control
)

var errClosed = model.Unavailable.Errorf("the store is closing")

type commit struct {
	apply    func(*Tx) error
	priority Priority
	done     chan error
}

// Commit runs apply, once and alone, and returns when its changes are durable.
// If apply fails, nothing changes. Once apply has started, ctx has no effect.
func (db *DB) Commit(ctx context.Context, priority Priority, apply func(*Tx) error) error {
	c := commit{apply: apply, priority: priority, done: make(chan error, 1)}
	queue := db.urgent
	if priority == Bulk {
		queue = db.bulk
	}
	select {
	case queue <- c:
		return <-c.done
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return errClosed
	}
}

// Committer is a DB, or a store above one with its own type of transaction.
type Committer[Tx any] interface {
	Commit(context.Context, Priority, func(Tx) error) error
}

// CommitEach applies each item, in order, in as few transactions as hold them.
func CommitEach[T any, Tx interface{ Full() bool }](ctx context.Context, c Committer[Tx], priority Priority, items []T, apply func(Tx, T) error) (err error) {
	for len(items) > 0 && err == nil {
		err = c.Commit(ctx, priority, func(tx Tx) error {
			for ; len(items) > 0 && !tx.Full(); items = items[1:] {
				if err := apply(tx, items[0]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// Rewrite gives each key with prefix to edit, in as many transactions as that takes.
// The slices last only for the call.
func (db *DB) Rewrite(ctx context.Context, prefix Key, edit func(tx *Tx, k Key, value []byte)) (err error) {
	for from, more := prefix, true; more && err == nil; {
		err = db.Commit(ctx, Control, func(tx *Tx) error {
			more = false
			return tx.Scan(prefix, from, func(k Key, value []byte) error {
				if more = tx.Full(); more {
					from = Key{}.Bytes(k)
				} else {
					edit(tx, k, value)
				}
				return StopUnless(!more)
			})
		})
	}
	return err
}

// DeleteAll deletes each key with prefix.
func (db *DB) DeleteAll(ctx context.Context, prefix Key) error {
	return db.Rewrite(ctx, prefix, func(tx *Tx, k Key, _ []byte) { tx.Delete(k) })
}

// runCommitter serves every commit. Urgent ones go first, but a waiting bulk
// commit gets a turn between two groups of them, so that neither starves.
func (db *DB) runCommitter() {
	flushDue := time.Tick(flushEvery) // It is nil where no flush is needed.
	for {
		select {
		case c := <-db.urgent:
			db.commitGroup(c, db.urgent)
		case c := <-db.bulk:
			db.commitGroup(c, db.bulk)
			select {
			case c := <-db.urgent:
				db.commitGroup(c, db.urgent)
			default:
			}
		case <-flushDue:
			db.writing.Lock()
			_ = db.flusher.flush(db) // The next commit tries again, and reports it.
			db.writing.Unlock()
		case <-db.closing:
			return
		}
	}
}

// group is the commits that share one write to disk.
type group struct {
	txn           *badger.Txn
	onCommit      []func()
	waiting       []chan error
	size, entries int64
	ended         bool
}

// commitGroup commits first along with whatever else waits in its queue.
func (db *DB) commitGroup(first commit, queue chan commit) {
	db.writing.Lock()
	defer db.writing.Unlock()
	g := &group{txn: db.badger.NewTransaction(true)}
	for c, more := first, true; more; {
		tx, err := db.prepare(g, c)
		if err == nil && !db.fits(g, tx) {
			err = db.write(g)
			g = &group{txn: db.badger.NewTransaction(true)}
		}
		if err == nil {
			err = g.add(tx, c.done)
		}
		if err != nil {
			c.done <- err
		}
		if more = g.size < batchSize && !g.ended; more {
			select {
			case c = <-queue:
			default:
				more = false
			}
		}
	}
	_ = db.write(g) // Each waiter is told.
}

func (db *DB) fits(g *group, tx *Tx) bool {
	return g.size+tx.size < db.badger.MaxBatchSize()-1024 && g.entries+int64(len(tx.pending)) < db.badger.MaxBatchCount()-2
}

// prepare runs a commit's function, whose writes stay apart until it succeeds.
func (db *DB) prepare(g *group, c commit) (tx *Tx, err error) {
	if err := db.Admit(c.priority); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("commit: %v", cause)
		}
	}()
	tx = &Tx{View: &View{txn: g.txn, pending: map[string][]byte{}}}
	tx.Fail(c.apply(tx))
	if !db.fits(&group{}, tx) {
		tx.Fail(model.TooLarge.Errorf("the change is too large for one transaction"))
	}
	return tx, tx.err
}

func (g *group) add(tx *Tx, done chan error) (err error) {
	for k, value := range tx.pending {
		if value == nil {
			err = g.txn.Delete([]byte(k))
		} else {
			err = g.txn.SetEntry(newEntry([]byte(k), value))
		}
		if err != nil {
			// Half of a change must not commit, so the whole group fails.
			g.txn.Discard()
			g.ended = true
			return fmt.Errorf("write to the store: %w", err)
		}
	}
	g.onCommit, g.waiting, g.ended = append(g.onCommit, tx.onCommit...), append(g.waiting, done), tx.endsGroup
	g.size += tx.size
	g.entries += int64(len(tx.pending))
	return nil
}

// write makes a group durable and visible, and tells those who wait for it.
func (db *DB) write(g *group) error {
	err := g.txn.Commit()
	if err == nil {
		// Badger has the group now, so memory must follow even if the flush fails.
		err = db.flusher.flush(db)
		db.snapshots.advance(db.badger)
		for _, f := range g.onCommit {
			f()
		}
	}
	if err != nil {
		err = fmt.Errorf("write to the store: %w", err)
	}
	for _, done := range g.waiting {
		done <- err
	}
	return err
}
