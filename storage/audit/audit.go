// Package audit keeps, for each person, the latest of what they and their agents did.
// A change is on disk before it is acknowledged; look-ups wait in a file, and are stored in batches.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"inseam/storage/kv"
	"inseam/storage/model"
)

const (
	// length is how many look-ups are kept for each person, and apart from
	// them how many other events: searching never pushes a change out.
	length = 10_000
	// delay is how long look-ups gather before they are written together.
	delay     = 5 * time.Second
	maxDetail = 300
)

// Log is the audit log of one database.
type Log struct {
	db  *kv.DB
	now func() time.Time
	log *slog.Logger

	// dir has the files of the batches.
	dir string

	mu sync.Mutex
	// lookups is the number of the last one, and waiting nil while all are stored.
	lookups uint64
	waiting *batch
	timer   *time.Timer
	// flushing keeps events in order, and out of sight only while they are written.
	flushing sync.Mutex
}

// storedKey has the number of the last look-up that was stored.
func storedKey() kv.Key { return kv.CounterKey("lookups") }

// Open returns db's log, with the look-ups that a crash left in dir. The caller
// flushes it before db is closed.
func Open(db *kv.DB, dir string, now func() time.Time, log *slog.Logger) (*Log, error) {
	v := db.View()
	stored, err := v.Number(storedKey())
	v.Close()
	if err != nil {
		return nil, err
	}
	l := &Log{db: db, dir: dir, now: now, log: log, lookups: stored}
	left, err := readBatches(dir, stored)
	if len(left) > 0 {
		l.lookups = left[len(left)-1].Number
	}
	l.warn(errors.Join(err, l.store(left), os.RemoveAll(dir)))
	return l, nil
}

// Add notes an event. It returns when a look-up would outlast a crash of the process,
// and when any other event is durable.
func (l *Log) Add(e model.AuditEvent) {
	e.At = l.now().UTC()
	if len(e.Detail) > maxDetail {
		e.Detail = strings.ToValidUTF8(e.Detail[:maxDetail], "")
	}
	if !e.Lookup {
		l.warn(l.db.Commit(context.Background(), kv.Control, func(tx *kv.Tx) error { Put(tx, e); return nil }))
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lookups++
	if l.waiting == nil {
		l.waiting, l.timer = newBatch(l.dir, l.lookups), time.AfterFunc(delay, l.Flush)
	}
	if len(l.waiting.lookups) < 2*length {
		l.waiting.add(lookup{l.lookups, e})
	}
}

// Flush stores the look-ups that wait.
func (l *Log) Flush() {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	b := l.waiting
	if b != nil {
		l.waiting = nil
		l.timer.Stop()
	}
	l.mu.Unlock()
	if b != nil {
		l.warn(errors.Join(l.store(b.lookups), b.remove()))
	}
}

func (l *Log) store(lookups []lookup) error {
	return kv.CommitEach(context.Background(), l.db, kv.Control, lookups, func(tx *kv.Tx, e lookup) error {
		Put(tx, e.AuditEvent)
		tx.SetNumber(storedKey(), e.Number)
		return nil
	})
}

func (l *Log) warn(err error) {
	if err != nil {
		l.log.Warn("audit events may be lost", "error", err)
	}
}

// Put stores an event as part of a transaction.
func Put(tx *kv.Tx, e model.AuditEvent) {
	ring := ringKey(e.Person, e.Lookup)
	n := tx.Increment(kv.CounterKey("audit").Bytes(ring))
	tx.PutJSON(slices.Clone(ring).Number(n), e)
	if n > length {
		tx.Delete(ring.Number(n - length))
	}
}

func ringKey(person model.PersonID, lookup bool) kv.Key {
	class := "c"
	if lookup {
		class = "l"
	}
	return kv.NewKey(kv.Audit).Number(uint64(person)).Text(class)
}

// Events returns the selected events, newest first.
func (l *Log) Events(ctx context.Context, q model.AuditQuery) ([]model.AuditEvent, error) {
	l.Flush()
	v := l.db.View()
	defer v.Close()
	var events []model.AuditEvent
	collect := func(lookups bool) error {
		enough := len(events) + q.Limit
		return v.ScanBack(ringKey(q.Person, lookups), func(_ kv.Key, value []byte) error {
			var e model.AuditEvent
			if json.Unmarshal(value, &e) != nil {
				return model.ErrDamaged
			}
			if e.At.Before(q.Since) {
				// Events that were noted at about one time may be stored in any order.
				return kv.StopUnless(q.Since.Sub(e.At) < time.Minute)
			}
			if (q.Before.IsZero() || e.At.Before(q.Before)) && (q.Grant == 0 || e.Grant == q.Grant) {
				events = append(events, e)
			}
			return cmp.Or(ctx.Err(), kv.StopUnless(len(events) < enough))
		})
	}
	err := collect(false)
	if !q.ChangesOnly {
		err = errors.Join(err, collect(true))
	}
	slices.SortStableFunc(events, func(a, b model.AuditEvent) int { return b.At.Compare(a.At) })
	return events[:min(len(events), q.Limit)], err
}
