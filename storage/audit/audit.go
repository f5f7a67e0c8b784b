// Package audit keeps, for each person, the latest of what they and their agents did.
// A change is on disk before it is acknowledged; look-ups are written in batches.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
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

	mu      sync.Mutex
	waiting []model.AuditEvent
	timer   *time.Timer
	// flushing keeps events in order, and out of sight only while they are written.
	flushing sync.Mutex
}

// New returns db's log. The caller flushes it before db is closed.
func New(db *kv.DB, now func() time.Time, log *slog.Logger) *Log {
	return &Log{db: db, now: now, log: log}
}

// Add notes an event. It returns at once for a look-up, which is written within
// seconds, and for any other event when that is durable.
func (l *Log) Add(e model.AuditEvent) {
	e.At = l.now().UTC()
	if len(e.Detail) > maxDetail {
		e.Detail = strings.ToValidUTF8(e.Detail[:maxDetail], "")
	}
	if !e.Lookup {
		l.write([]model.AuditEvent{e})
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		l.timer = time.AfterFunc(delay, l.Flush)
	}
	if len(l.waiting) < 2*length {
		l.waiting = append(l.waiting, e)
	}
}

// Flush writes the look-ups that wait.
func (l *Log) Flush() {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mu.Lock()
	events := l.waiting
	if len(events) > 0 {
		l.waiting = nil
		l.timer.Stop()
	}
	l.mu.Unlock()
	l.write(events)
}

func (l *Log) write(events []model.AuditEvent) {
	err := kv.CommitEach(context.Background(), l.db, kv.Control, events, func(tx *kv.Tx, e model.AuditEvent) error { Put(tx, e); return nil })
	if err != nil {
		l.log.Warn("audit events were not stored", "count", len(events), "error", err)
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
